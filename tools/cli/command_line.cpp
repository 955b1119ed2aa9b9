#include "cli/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>

#include "cli/manual/manual.hpp"
#include "io/console.hpp"
#include "io/error.hpp"
#include "io/input/suggestion.hpp"

namespace hccl_diag::cli {
namespace {

/// CLI11 joins the name of the value and its checks, as in "MODE:{all,slow_rank}".
void describe_value(const CLI::Option& declared, Manual::Option& option) {
  const std::string type = declared.get_type_name();
  option.value = type.substr(0, type.find(':'));
  if (declared.get_expected_max() > 1) option.value += "...";
  if (const std::size_t list = type.find(":{"); list != std::string::npos) {
    option.choices = CLI::detail::split(type.substr(list + 2, type.size() - list - 3), ',');
    if (option.help.find('\n') == std::string::npos) option.help += ": " + CLI::detail::join(option.choices, ", ");
  }
  if (!declared.get_default_str().empty()) option.help += fmt::format(" (default: {})", declared.get_default_str());
}

std::vector<Manual::Option> options_for_manual(const CLI::App& command) {
  std::vector<Manual::Option> options;
  for (const CLI::Option* declared : command.get_options()) {
    if (declared == command.get_help_ptr() || declared->get_group().empty()) continue;
    Manual::Option& option = options.emplace_back(Manual::Option{.help = declared->get_description(),
                                                                 .is_positional = declared->get_positional(),
                                                                 .is_required = declared->get_required()});
    for (const std::string& name : declared->get_snames()) option.flags.push_back("-" + name);
    for (const std::string& name : declared->get_lnames()) option.flags.push_back("--" + name);
    if (declared->get_items_expected_max() != 0) describe_value(*declared, option);
  }
  std::stable_partition(options.begin(), options.end(), std::mem_fn(&Manual::Option::is_positional));
  return options;
}

std::string example_of(const Program& program, const Command& command) {
  if (program.launcher.empty()) return std::string(command.example);
  return fmt::format("{} {}{}", program.launcher, program.name, command.example.substr(command.example.find(' ')));
}

Manual manual_of(const Program& program, const CLI::App& app) {
  Manual manual{std::string(program.name), HCCL_DIAG_VERSION, std::string(program.purpose)};
  for (const Command& command : program.commands) {
    manual.subcommands.push_back({std::string(command.name), std::string(command.purpose), example_of(program, command),
                                  options_for_manual(*app.get_subcommand(std::string(command.name)))});
  }
  return manual;
}

/// For the subcommand that was given, if any.
std::string help_for(const Program& program, const CLI::App& app) {
  const Manual manual = manual_of(program, app);
  if (app.get_subcommands().empty()) return help_text(manual);
  const std::string& name = app.get_subcommands().front()->get_name();
  return help_text(manual, *std::ranges::find(manual.subcommands, name, &Manual::Subcommand::name));
}

/// Says what was wrong with the command line, and what was probably meant.
void explain_mistake(const CLI::App& app, const CLI::ParseError& error, char** argv) {
  std::vector<std::string> known;
  if (app.get_subcommands().empty()) {
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    return print_warning(fmt::format("there is no command \"{}\"{}", argv[1], did_you_mean(argv[1], known)) +
                         fmt::format(" (`{} --help` lists them)", app.get_name()));
  }

  const CLI::App& command = *app.get_subcommands().front();
  for (const Manual::Option& option : options_for_manual(command)) {
    known.insert(known.end(), option.flags.begin(), option.flags.end());
  }
  std::string mistake = error.what();
  for (const std::string& unknown : command.remaining()) {
    if (!unknown.starts_with('-') || unknown == "--") continue;
    mistake =
        fmt::format("there is no option {}{}", unknown, did_you_mean(unknown.substr(0, unknown.find('=')), known));
    break;
  }
  print_warning(fmt::format("{} (see `{} {} --help`)", mistake, app.get_name(), command.get_name()));
}

}  // namespace

int run_command_line(const Program& program, int argc, char** argv) {
  CLI::App app(std::string(program.purpose), std::string(program.name));
  app.set_version_flag("--version", app.get_name() + " " HCCL_DIAG_VERSION);
  app.require_subcommand(1);

  std::map<const CLI::App*, Action> actions;
  for (const Command& command : program.commands) {
    CLI::App* options = app.add_subcommand(std::string(command.name), std::string(command.purpose));
    actions[options] = command.declare_options(*options);
  }

  // The build runs this for the man page and the shell completion.
  if (argc == 3 && std::string_view(argv[1]) == "--describe") {
    const Manual manual = manual_of(program, app);
    fmt::print("{}", std::string_view(argv[2]) == "man" ? man_page(manual) : bash_completion(manual));
    return success;
  }
  if (argc < 2) {
    if (!program.quiet) fmt::print(stderr, "{}", help_for(program, app));
    return bad_input;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    if (!program.quiet) fmt::print("{}", help_for(program, app));
    return success;
  } catch (const CLI::Success& answered) {
    return program.quiet ? success : app.exit(answered);
  } catch (const CLI::ParseError& error) {
    if (!program.quiet) explain_mistake(app, error, argv);
    return bad_input;
  }
  const int status = actions.at(app.get_subcommands().front())();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_with_errno("standard output", "write");
  return status;
}

}  // namespace hccl_diag::cli
