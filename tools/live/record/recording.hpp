#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "live/record/counter_options.hpp"
#include "live/record/job_process.hpp"

namespace hccl_diag::record {

struct Options {
  std::filesystem::path output;
  std::vector<std::string> command;
  std::optional<bool> mpi;  ///< Whether to load the MPI adapter. By default, for MPI launchers and their ranks.
  /// One in this many HCCL ops gets card times, and none if it is 0. By default the environment's number, or else all.
  std::optional<std::uint32_t> completion;
  CounterOptions counters;
};

/// Runs the command with our libraries preloaded, and then completes its capture.
Ending record_job(const Options& options);

}  // namespace hccl_diag::record
