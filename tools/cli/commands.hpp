#pragma once

#include <vector>

#include "cli/command.hpp"

namespace hccl_diag::cli {

// Each is defined in the file of its name.
extern const Command cluster_command;
extern const Command diff_command;
extern const Command ctl_command;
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
  std::vector<Command> commands;
  commands.push_back(slow_command);
  commands.push_back(diff_command);
  commands.push_back(report_command);
  commands.push_back(summary_command);
  commands.push_back(trace_command);
  commands.push_back(hang_command);
  commands.push_back(record_command);
  commands.push_back(watch_command);
  commands.push_back(ctl_command);
  commands.push_back(snapshot_command);
  commands.push_back(cluster_command);
  commands.push_back(export_command);
  commands.push_back(metrics_command);
  commands.push_back(pipeline_command);
  commands.push_back(serving_command);
  return commands;
}

}  // namespace hccl_diag::cli
