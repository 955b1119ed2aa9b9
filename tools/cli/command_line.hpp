#pragma once

#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace hccl_diag::cli {

struct Program {
  std::string_view name;
  std::string_view purpose;
  std::vector<Command> commands;
  std::string_view launcher;  ///< What examples put before the name.
  bool quiet = false;         ///< Another process reports mistakes in the command line.
};

/// Runs the subcommand that the arguments name, and returns the exit status. Bad input throws.
int run_command_line(const Program& program, int argc, char** argv);

}  // namespace hccl_diag::cli
