// No line is sure to hold a process's global rank, and a failure may not name its communicator. This works out both.
#pragma once

#include <string>
#include <vector>

#include "formats/ascend_logs/process.hpp"

namespace hccl_diag::collectives::logs {

struct World {
  std::optional<std::string> name;  ///< The communicator whose ranks are the global ones.
  std::uint32_t size = 0;
};

/// Names the communicator in each report where that can be known, gives processes their ranks and hosts, and merges
/// those that turn out to be one.
World identify(std::vector<Process>& processes);

}  // namespace hccl_diag::collectives::logs
