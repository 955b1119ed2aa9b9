#include <optional>
#include <vector>

#include "io/error.hpp"
#include "python/arguments.hpp"
#include "python/bindings.hpp"
#include "python/call_sites.hpp"
#include "python/recording.hpp"

namespace hccl_diag::pipeline {
namespace {

void set_type(Layout& layout, py::handle name) {
  layout.type = name.is_none() ? std::nullopt : std::optional(parse_data_type(to_text(name, "dtype")));
}

void set_shape(Layout& layout, py::handle size) { layout.shape = size.is_none() ? Shape() : to_shape(size, "size"); }

void set_format(Layout& layout, py::handle name) {
  layout.format = name.is_none() ? std::nullopt : std::optional(parse_format(to_text(name, "format")));
}

template <class Named>
py::object name_or_none(const std::optional<Named>& value) {
  return value ? py::cast(name_of(*value)) : py::none();
}

py::object size_of(const Tensor& tensor) {
  if (tensor.layout.shape.empty()) return py::none();
  py::list size;
  for (const std::int64_t extent : tensor.layout.shape) size.append(extent);
  return size;
}

TensorPtr make_tensor(py::handle memory, py::handle type, py::handle size, py::handle format, bool initialised) {
  Layout layout;
  set_type(layout, type);
  set_shape(layout, size);
  set_format(layout, format);
  return std::make_shared<Tensor>(parse_memory(to_text(memory, "mem_type")), std::move(layout), initialised,
                                  current_line());
}

/// Another buffer of the same description.
TensorPtr copy_tensor(const Tensor& tensor) {
  return std::make_shared<Tensor>(tensor.memory(), tensor.layout, tensor.valid, current_line());
}

Selection to_selection(py::handle key, std::int64_t extent) {
  if (!PySlice_Check(key.ptr())) return {.first = to_integer(key, "an index that is no slice"), .drops_axis = true};
  Py_ssize_t first = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Unpack(key.ptr(), &first, &stop, &step) != 0) throw py::error_already_set();
  const Py_ssize_t count = PySlice_AdjustIndices(extent, &first, &stop, step);
  return {count == 0 ? 0 : first, step, count};
}

TensorPtr slice_tensor(const TensorPtr& tensor, py::handle key) {
  std::vector<Selection> keys;
  if (PySlice_Check(key.ptr())) {
    keys.push_back(to_selection(key, tensor->extent(0)));
  } else if (PyTuple_Check(key.ptr())) {
    for (const py::handle each : key) keys.push_back(to_selection(each, tensor->extent(keys.size())));
  } else {
    fail("index a tensor with a slice or with several keys, as in t[k:k+1] or t[k, :]");
  }
  return Tensor::slice(tensor, keys);
}

void load_tensor(const TensorPtr& destination, py::handle source, py::handle repeat, py::handle set_value,
                 py::handle expect_value) {
  const LoadOptions options{to_integer(repeat, "repeat"), to_integer(set_value, "set_value"),
                            to_integer(expect_value, "expect_value")};
  Recording& recording = Recording::current();
  recording.recorder.load(destination, to_tensor(source, "the source of load"), options, recording.site());
}

py::str tensor_repr(const Tensor& tensor) {
  return py::str("Tensor({!r}, {!r}, {!r}, {!r})")
      .format(name_of(tensor.memory()), name_or_none(tensor.layout.type), size_of(tensor),
              name_or_none(tensor.layout.format));
}

}  // namespace

void bind_tensor(py::module_& module) {
  py::class_<Tensor, TensorPtr>(module, "Tensor", py::dynamic_attr())
      .def(py::init(&make_tensor), py::arg("mem_type"), py::arg("dtype") = py::none(), py::arg("size") = py::none(),
           py::arg("format") = py::none(), py::arg("is_inited") = false)
      .def("__getitem__", &slice_tensor)
      .def("__copy__", &copy_tensor)
      .def("__deepcopy__", [](const Tensor& tensor, py::handle /*memo*/) { return copy_tensor(tensor); })
      .def("__repr__", &tensor_repr)
      .def("load", &load_tensor, py::arg("src"), py::arg("repeat") = 1, py::arg("set_value") = no_tag,
           py::arg("expect_value") = no_tag)
      .def("load", &load_tensor, py::arg("tensor"), py::arg("repeat") = 1, py::arg("set_value") = no_tag,
           py::arg("expect_value") = no_tag)  // msKPP's keyword for the source.
      .def("set_valid", [](Tensor& tensor) { tensor.valid = true; })
      .def("set_invalid", [](Tensor& tensor) { tensor.valid = false; })
      .def("is_valid", [](const Tensor& tensor) { return tensor.valid; })
      .def_property_readonly("mem_type", [](const Tensor& tensor) { return name_of(tensor.memory()); })
      .def_property(
          "dtype", [](const Tensor& tensor) { return name_or_none(tensor.layout.type); },
          [](Tensor& tensor, py::handle name) { set_type(tensor.layout, name); })
      .def_property("size", &size_of, [](Tensor& tensor, py::handle size) { set_shape(tensor.layout, size); })
      .def_property(
          "format", [](const Tensor& tensor) { return name_or_none(tensor.layout.format); },
          [](Tensor& tensor, py::handle name) { set_format(tensor.layout, name); });
}

}  // namespace hccl_diag::pipeline
