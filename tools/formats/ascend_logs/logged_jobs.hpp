#pragma once

#include <vector>

#include "formats/ascend_logs/process.hpp"

namespace hccl_diag::collectives::logs {

/// HCCL's default, for logs that do not tell the setting.
inline constexpr Time default_op_timeout = 1836 * second;

struct LoggedJob {
  std::vector<Process> processes;
  Period period;
  bool has_reports = false;
};

/// All jobs of a user write to one directory. This tells them apart, and returns them in the order of their start.
std::vector<LoggedJob> jobs_of(std::vector<Process> processes);

}  // namespace hccl_diag::collectives::logs
