#pragma once

#include <Python.h>

#include "pipeline/program/site.hpp"

// Sites are interned for the life of the process: there is one for each chain of calls, however often it runs.

namespace hccl_diag::pipeline {

/// The Python line that is running.
const Site* current_line();

/// The same with its callers, as far as the frame `outermost` or a module's top level.
const Site* current_line_with_callers(const PyObject* outermost);

}  // namespace hccl_diag::pipeline
