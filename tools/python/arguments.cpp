#include "python/arguments.hpp"

#include "io/error.hpp"

namespace hccl_diag::pipeline {
namespace {

[[noreturn]] void fail_with_type(py::handle value, std::string_view name, std::string_view expected) {
  fail("{} must be {}, not {}", name, expected, Py_TYPE(value.ptr())->tp_name);
}

}  // namespace

std::int64_t to_integer(py::handle value, std::string_view name) {
  if (PyIndex_Check(value.ptr()) == 0) fail_with_type(value, name, "an integer");
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (number == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (overflow != 0) fail("{} does not fit into 64 bits", name);
  return number;
}

std::string_view to_text(py::handle value, std::string_view name) {
  if (!PyUnicode_Check(value.ptr())) fail_with_type(value, name, "a string");
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (text == nullptr) throw py::error_already_set();
  return {text, static_cast<std::size_t>(size)};
}

Shape to_shape(py::handle value, std::string_view name) {
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) fail_with_type(value, name, "a list of integers");
  Shape shape;
  for (const py::handle extent : value) shape.push_back(to_integer(extent, "each axis of a size"));
  element_count(shape);
  return shape;
}

TensorPtr to_tensor(py::handle value, std::string_view name) {
  py::detail::make_caster<TensorPtr> caster;
  if (value.is_none() || !caster.load(value, false)) fail_with_type(value, name, "a Tensor");
  return py::detail::cast_op<TensorPtr>(caster);
}

}  // namespace hccl_diag::pipeline
