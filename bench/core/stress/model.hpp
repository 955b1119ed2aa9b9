#pragma once

#include <string>

#include "bench/core/stress/history.hpp"

namespace hccl_diag::bench::stress {

/// Checks a destroyed communicator against what a sequential reporter would have done. Returns the first breach, or
/// nothing.
std::string find_breach(const History& history);

}  // namespace hccl_diag::bench::stress
