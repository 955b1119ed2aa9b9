#pragma once

#include <cstdint>
#include <string>

#include "events/ids.hpp"

namespace hccl_diag {

/// Stands for a frame and its callers within one process. 0 is the empty stack.
enum class StackId : std::uint32_t { none };

/// The innermost frame of a stack. Its callers have a lower id.
struct StackFrame {
  StackId callers = StackId::none;
  std::string function;
  std::string file;
  std::uint32_t line = 0;

  bool operator==(const StackFrame&) const = default;
};

/// What the job's interpreter was doing. <hccl_diag/framework.h> explains each kind.
struct Activity {
  enum class Kind : std::uint8_t { sampled = 0, garbage_collection = 1, raised = 2, returned = 3 };

  Time time = 0;
  std::uint64_t duration_ns = 0;  ///< The activity lasted this long, and ended at `time`.
  ThreadId thread = 0;
  StackId stack = StackId::none;
  Kind kind = Kind::sampled;

  bool operator==(const Activity&) const = default;
};

}  // namespace hccl_diag
