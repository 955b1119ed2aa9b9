#pragma once

#include <pybind11/pybind11.h>

// The parts of the module `_engine`, each defined in the file of its name. hccl_diag/pipeline/_engine.pyi has the
// types.

namespace hccl_diag::pipeline {

void bind_tensor(pybind11::module_& module);
void bind_instructions(pybind11::module_& module);
void bind_chip(pybind11::module_& module);

}  // namespace hccl_diag::pipeline
