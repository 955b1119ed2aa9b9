#include <memory>

#include "analysis/slow/slow_output.hpp"
#include "cli/command.hpp"
#include "cli/windows.hpp"

namespace hccl_diag::cli {
namespace {

int run_slow(const JobOptions& options) {
  const auto [job, slow] = analyse_slowness(options);
  StandardOutput out;
  if (options.json) {
    write_slow_json(out, slow, job);
  } else {
    out.write(slow_text(slow, job));
  }
  return success;
}

Action declare_slow_options(CLI::App& app) {
  const auto options = std::make_shared<JobOptions>();
  declare_job_options(app, *options);
  return [options] { return run_slow(*options); };
}

}  // namespace

extern const Command slow_command{
    .name = "slow",
    .purpose = "Name the rank or link that slows a job, and what it costs",
    .example = "hccl-diag slow job --last 10m",
    .declare_options = declare_slow_options,
};

}  // namespace hccl_diag::cli
