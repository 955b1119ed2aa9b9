#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace hccl_diag::cli {

/// The processes that run one command together, each on some of the job's windows.
struct Team {
  std::size_t index = 0;
  std::size_t size = 1;
  /// Every process calls it equally often, and gets the messages of all in their order. Unset for a team of one.
  std::function<std::vector<std::string>(const std::string& own)> exchange;

  /// The one that writes the results.
  bool leads() const { return index == 0; }
};

/// hccl-diag-mpi sets it before it reads the command line.
inline Team team;

}  // namespace hccl_diag::cli
