#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>
#include <string_view>

#include "pipeline/program/tensor.hpp"

// Conversions of Python arguments. Unlike pybind11's own, they name the argument that is wrong.

namespace hccl_diag::pipeline {

namespace py = pybind11;

std::int64_t to_integer(py::handle value, std::string_view name);
/// The text lives as long as `value`.
std::string_view to_text(py::handle value, std::string_view name);
/// From a list or a tuple.
Shape to_shape(py::handle value, std::string_view name);
TensorPtr to_tensor(py::handle value, std::string_view name);

}  // namespace hccl_diag::pipeline
