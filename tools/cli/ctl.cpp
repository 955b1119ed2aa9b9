#include <chrono>
#include <memory>
#include <thread>

#include "backends/capture/format/control.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"
#include "live/follow/level_command.hpp"

namespace hccl_diag::cli {
namespace {

constexpr std::chrono::seconds ctl_timeout{10};
constexpr std::chrono::milliseconds ctl_check_period{200};

struct CtlArguments {
  std::filesystem::path directory;
  std::string level;
  std::optional<Time> duration;
};

int run_ctl(const CtlArguments& arguments) {
  const std::optional<CaptureLevel> level = capture::level_named(arguments.level);
  if (!level) fail("there is no level \"{}\"; give off, ops or tasks", arguments.level);
  if (arguments.duration == 0U) fail("--for: must be longer than 0");

  collectives::live::LevelCommand command(arguments.directory, *level, arguments.duration.value_or(0), print_warning);
  const auto deadline = std::chrono::steady_clock::now() + ctl_timeout;
  while (!command.check() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(ctl_check_period);

  if (!command.obeyed().empty()) {
    fmt::print("The level is {} on {}{}.\n", arguments.level, format_ranks(command.obeyed()),
               arguments.duration ? ", for " + format_duration(static_cast<double>(*arguments.duration)) : "");
  }
  if (command.awaited().empty()) return success;
  print_warning(fmt::format("no answer from {} in {} s; a rank that still runs obeys once it sees the control file",
                            format_ranks(command.awaited()), ctl_timeout.count()));
  return finding;
}

Action declare_ctl_options(CLI::App& app) {
  const auto arguments = std::make_shared<CtlArguments>();
  app.add_option("directory", arguments->directory, "Where the job writes its captures")->type_name("DIR")->required();
  app.add_option("level", arguments->level, "Capture nothing but the crash ring, ops alone, or ops and their tasks")
      ->type_name("off|ops|tasks")
      ->required();
  declare_duration(app, "--for", arguments->duration, "Go back to the earlier level after this long, as in 60s");
  return [arguments] { return run_ctl(*arguments); };
}

}  // namespace

extern const Command ctl_command{
    .name = "ctl",
    .purpose = "Change what a running job captures",
    .example = "hccl-diag ctl job tasks --for 60s",
    .declare_options = declare_ctl_options,
};

}  // namespace hccl_diag::cli
