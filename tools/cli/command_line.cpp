#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "common/error.hpp"

namespace hccl_diag::cli {

int run_command_line(const Program& program, int argc, char** argv) {
  CLI::App app(std::string(program.purpose), std::string(program.name));
  app.set_version_flag("--version", app.get_name() + " " HCCL_DIAG_VERSION);
  app.require_subcommand(1);

  std::map<const CLI::App*, Action> actions;
  for (const Command& command : program.commands) {
    CLI::App* options = app.add_subcommand(std::string(command.name), std::string(command.purpose));
    options->footer(fmt::format("Example:\n  {}", command.example));
    actions[options] = command.declare_options(*options);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return (program.quiet ? error.get_exit_code() : app.exit(error)) == 0 ? success : bad_input;
  }
  const int status = actions.at(app.get_subcommands().front())();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_with_errno("standard output", "write");
  return status;
}

}  // namespace hccl_diag::cli
