#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "events/ids.hpp"

namespace hccl_diag::collectives {

struct Frame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;

  bool operator==(const Frame&) const = default;
};

/// A Python stack, the innermost frame first.
using Stack = std::vector<Frame>;

/// How a rank's `last_stack` came about.
enum class LastStack : std::uint8_t {
  none,     ///< The rank has no interpreter that we know of, or its program came to its end.
  current,  ///< The thread is there when the data ends.
  raised,   ///< An exception from there ended the program.
  unread,   ///< The interpreter stopped answering, and nobody read its stack from outside.
};

/// Where a thread was at one moment.
struct StackSample {
  Time time = 0;
  Time weight = 0;  ///< The nanoseconds before `time` that the sample stands for.
  ThreadId thread = 0;
  std::uint32_t stack = 0;  ///< An index into `RankRecord::stacks`.
};

}  // namespace hccl_diag::collectives
