#pragma once

#include <string>
#include <string_view>

#include "io/output/json_writer.hpp"
#include "job/stack.hpp"

namespace hccl_diag::collectives {

/// A frame's file without what differs between hosts: "train.py", or "torch/optim/sgd.py" for an installed package.
std::string_view short_file_of(const Frame& frame);

/// "load_batch (train.py:41)"
std::string describe(const Frame& frame);

/// The innermost frame, and if that is in an installed package, the job's own line that led there too.
std::string describe_briefly(const Stack& stack);

/// An indented line for each of the innermost frames, safe to print.
std::string stack_text(const Stack& stack);

/// The member "stack": an array, the innermost frame first, which is empty if the stack is unknown.
void write_stack(JsonWriter& json, const Stack& stack);

}  // namespace hccl_diag::collectives
