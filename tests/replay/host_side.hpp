#pragma once

#include <memory>

#include "tests/replay/side.hpp"

namespace hccl_diag::replay {

/// Drives libhccl_diag.so. A process can have only one.
std::unique_ptr<Side> make_host_side();

}  // namespace hccl_diag::replay
