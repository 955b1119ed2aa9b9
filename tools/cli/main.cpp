#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "cli/commands.hpp"
#include "common/console.hpp"
#include "common/error.hpp"

namespace hccl_diag::cli {
namespace {

int parse_and_run(int argc, char** argv) {
  CLI::App app("When a distributed job is slow or hung, one command names the rank.", "hccl-diag");
  app.set_version_flag("--version", "hccl-diag " HCCL_DIAG_VERSION);
  app.require_subcommand(1);

  std::map<const CLI::App*, Action> actions;
  for (const Command& command : all_commands()) {
    CLI::App* options = app.add_subcommand(std::string(command.name), std::string(command.purpose));
    options->footer(fmt::format("Example:\n  {}", command.example));
    actions[options] = command.declare_options(*options);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? success : bad_input;
  }
  const int status = actions.at(app.get_subcommands().front())();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_with_errno("standard output", "write");
  return status;
}

}  // namespace
}  // namespace hccl_diag::cli

int main(int argc, char** argv) {
  try {
    return hccl_diag::cli::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    hccl_diag::print_warning(error.what());
    return hccl_diag::cli::bad_input;
  }
}
