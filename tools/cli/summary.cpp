#include <memory>

#include "analysis/summary/summary_output.hpp"
#include "cli/command.hpp"
#include "cli/windows.hpp"

namespace hccl_diag::cli {
namespace {

int run_summary(const JobOptions& options) {
  const auto [job, summary] = analyse_in_windows(
      options, [](const collectives::Job& window, const auto&, const auto&) { return collectives::summarise(window); });
  StandardOutput out;
  options.json ? write_summary_json(out, summary, job) : out.write(summary_text(summary, job));
  return success;
}

Action declare_summary_options(CLI::App& app) {
  const auto options = std::make_shared<JobOptions>();
  options->selection.with_compute = true;
  declare_job_options(app, *options);
  return [options] { return run_summary(*options); };
}

}  // namespace

extern const Command summary_command{
    .name = "summary",
    .purpose = "Count a job's ops, bytes and time, and break its steps down",
    .example = "hccl-diag summary job --last 10m",
    .declare_options = declare_summary_options,
};

}  // namespace hccl_diag::cli
