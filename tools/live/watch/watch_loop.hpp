#pragma once

#include <filesystem>
#include <vector>

#include "job/period.hpp"

namespace hccl_diag::collectives::watch {

inline constexpr Time default_stall = 120 * second;

struct Options {
  std::vector<std::filesystem::path> directories;
  Time stall = default_stall;
  std::filesystem::path prometheus;  ///< The file for Prometheus. None is written if this is empty.
  bool json = false;                 ///< Print JSON even on a terminal.
};

/// Shows the job on standard output until SIGINT, SIGTERM or SIGHUP comes, through any number of restarts. Throws
/// `Error` if a directory or the Prometheus file is unusable from the start.
void watch_job(const Options& options);

}  // namespace hccl_diag::collectives::watch
