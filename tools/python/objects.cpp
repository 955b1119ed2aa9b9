#include "python/objects.hpp"

namespace hccl_diag::pipeline {

Object owned(PyObject* result) {
  if (result == nullptr) throw PythonError();
  return Object(result);
}

Object new_reference(PyObject* borrowed) {
  Py_IncRef(borrowed);
  return Object(borrowed);
}

Object from_integer(std::int64_t number) { return owned(PyLong_FromLongLong(number)); }

Object from_text(std::string_view text) {
  return owned(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void fail_with_type(PyObject* value, std::string_view name, std::string_view expected) {
  const Object type_name = owned(PyObject_GetAttrString(owned(PyObject_Type(value)).get(), "__name__"));
  throw WrongType(fmt::format("{} must be {}, not {}", name, expected, to_text(type_name.get(), "a type's name")));
}

std::int64_t to_integer(PyObject* value, std::string_view name) {
  if (PyIndex_Check(value) == 0) fail_with_type(value, name, "an integer");
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (number == -1 && PyErr_Occurred() != nullptr) throw PythonError();
  if (overflow != 0) fail("{} does not fit into 64 bits", name);
  return number;
}

std::string to_text(PyObject* value, std::string_view name) {
  if (!PyUnicode_Check(value)) fail_with_type(value, name, "a string");
  return to_bytes(owned(PyUnicode_AsEncodedString(value, nullptr, "replace")).get());
}

std::string to_bytes(PyObject* value) {
  char* bytes = nullptr;
  Py_ssize_t size = 0;
  if (PyBytes_AsStringAndSize(value, &bytes, &size) != 0) throw PythonError();
  return {bytes, static_cast<std::size_t>(size)};
}

double to_real(PyObject* value) {
  const double number = PyFloat_AsDouble(value);
  if (PyErr_Occurred() != nullptr) throw PythonError();
  return number;
}

PyObject* Tuple::operator[](Py_ssize_t index) const {
  PyObject* item = PyTuple_GetItem(tuple_, index);
  if (item == nullptr) throw PythonError();
  return item;
}

}  // namespace hccl_diag::pipeline
