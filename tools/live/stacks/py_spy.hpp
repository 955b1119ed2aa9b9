// py-spy reads a Python process's frames from outside, which needs neither its GIL nor its help.
#pragma once

#include <string>
#include <vector>

#include "backends/capture/reader/ring_reader.hpp"

namespace hccl_diag::collectives::live {

/// From the output of `py-spy dump --json`, the stack of the thread that holds the GIL, else of the main thread.
/// PyTorch's frames are folded as the adapter folds them. Throws an `Error` if it is no JSON.
std::vector<StackFrame> parse_py_spy_dump(std::string json);

/// Never pauses the process. `taken` is left 0.
capture::StackDump run_py_spy(int pid);

}  // namespace hccl_diag::collectives::live
