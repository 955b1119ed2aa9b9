#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "io/console.hpp"

int main(int argc, char** argv) {
  using namespace hccl_diag;
  try {
    return cli::run_command_line({.name = "hccl-diag",
                                  .purpose = "When a distributed job is slow or hung, one command names the rank.",
                                  .commands = cli::all_commands()},
                                 argc, argv);
  } catch (const std::exception& error) {
    print_warning(error.what());
    return cli::bad_input;
  }
}
