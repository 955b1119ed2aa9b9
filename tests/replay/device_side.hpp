#pragma once

#include <memory>

#include "tests/replay/side.hpp"

namespace hccl_diag::replay {

/// Loads and drives libhcomm_diag.so, whose weak symbols bind to the profiler that is loaded by then. `now` is the
/// clock. A process can have only one.
std::unique_ptr<Side> make_device_side(std::uint64_t (*now)());

}  // namespace hccl_diag::replay
