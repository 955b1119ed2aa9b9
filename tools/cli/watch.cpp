#include <memory>

#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "io/error.hpp"
#include "live/watch/watch_loop.hpp"

namespace hccl_diag::cli {
namespace {

struct WatchArguments {
  collectives::watch::Options options;
  std::optional<Time> stall;
};

Action declare_watch_options(CLI::App& app) {
  const auto arguments = std::make_shared<WatchArguments>();
  collectives::watch::Options& options = arguments->options;
  app.add_option("directories", options.directories, "Where the job writes its captures")->type_name("DIR")->required();
  declare_stall(app, arguments->stall, "120s");
  app.add_option("--prometheus", options.prometheus, "Keep this text file for node-exporter up to date")
      ->type_name("FILE");
  app.add_flag("--json", options.json, "Print a line of JSON when the verdict changes, also on a terminal");
  return [arguments] {
    if (arguments->stall == 0U) fail("--stall: must be longer than 0");
    if (arguments->stall) arguments->options.stall = *arguments->stall;
    collectives::watch::watch_job(arguments->options);
    return success;
  };
}

}  // namespace

extern const Command watch_command{
    .name = "watch",
    .purpose = "Follow a running job, and say when it hangs",
    .example = "hccl-diag watch job --stall 60s --prometheus /var/lib/node_exporter/job.prom",
    .declare_options = declare_watch_options,
};

}  // namespace hccl_diag::cli
