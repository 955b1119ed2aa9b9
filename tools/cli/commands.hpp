#pragma once

#include <vector>

#include "cli/command.hpp"

namespace hccl_diag::cli {

// Each is defined in the file of its name.
extern const Command cluster_command;
extern const Command ctl_command;
extern const Command diff_command;
extern const Command doctor_command;
extern const Command export_command;
extern const Command hang_command;
extern const Command metrics_command;
extern const Command pipeline_command;
extern const Command record_command;
extern const Command report_command;
extern const Command serving_command;
extern const Command slow_command;
extern const Command snapshot_command;
extern const Command summary_command;
extern const Command trace_command;
extern const Command watch_command;

/// Every subcommand, in the order of `--help`.
inline std::vector<Command> all_commands() {
  return {record_command,  slow_command,    hang_command,     diff_command,     report_command,  summary_command,
          trace_command,   watch_command,   ctl_command,      snapshot_command, cluster_command, export_command,
          metrics_command, serving_command, pipeline_command, doctor_command};
}

}  // namespace hccl_diag::cli
