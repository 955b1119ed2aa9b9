#pragma once

#include <CLI/App.hpp>
#include <functional>
#include <string_view>
#include <vector>

namespace hccl_diag::cli {

/// Exit statuses.
inline constexpr int success = 0;
inline constexpr int finding = 1;
inline constexpr int bad_input = 2;

/// Does a subcommand's work once its options are parsed, and returns the exit status.
using Action = std::function<int()>;

struct Command {
  std::string_view name;
  std::string_view purpose;
  std::string_view example;  ///< Shown at the end of `--help`.
  Action (*declare_options)(CLI::App&);
};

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
