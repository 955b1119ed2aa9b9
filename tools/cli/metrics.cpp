#include <fmt/format.h>

#include <memory>

#include "cli/capture_profile.hpp"
#include "cli/command.hpp"
#include "metrics/tree/load_view.hpp"
#include "metrics/views/summary.hpp"
#include "metrics/views/view_files.hpp"

namespace hccl_diag::cli {
namespace {

constexpr std::size_t default_top_scopes = 30;

struct MetricsOptions {
  std::string input;
  std::string output;
  std::size_t top = 0;
  JobOptions job;
};

int run_metrics(const MetricsOptions& options) {
  const auto read_capture = [&](const std::filesystem::path& directory) {
    return capture_profile({{directory}, options.job.selection});
  };
  const metrics::MetricView view = metrics::load_view(options.input, read_capture, print_warning);
  if (!options.output.empty()) metrics::write_view_files(view, options.output, print_warning);

  StandardOutput out;
  if (options.job.json) {
    metrics::write_json_summary(view, options.top == 0 ? view.rows().size() : options.top, out);
    return success;
  }
  out.write(metrics::text_summary(view, options.top == 0 ? default_top_scopes : options.top));
  if (!options.output.empty()) {
    out.write(fmt::format("\nAll scopes, with their sources: {}\n",
                          (std::filesystem::path(options.output) / "index.html").string()));
  }
  return success;
}

Action declare_metrics_options(CLI::App& app) {
  const auto options = std::make_shared<MetricsOptions>();
  app.add_option("INPUT", options->input, "An HPCVIEW configuration, or a directory of captures")
      ->type_name("INPUT")
      ->required();
  app.add_option("-o,--output", options->output, "Directory for index.html, metrics.csv and experiment.xml")
      ->type_name("DIR");
  app.add_option("--top", options->top, "How many scopes to print (default: 30; all with --json)")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
  app.add_flag("--json", options->job.json, "Print the scopes as JSON");
  declare_attempt(app, options->job.selection);
  declare_window(app, options->job.selection);
  declare_ranks(app, options->job.selection);
  return [options] { return run_metrics(*options); };
}

}  // namespace

extern const Command metrics_command{"metrics", "Show measured and computed metrics by file, function and line",
                                     "hccl-diag metrics capture -o view", declare_metrics_options};

}  // namespace hccl_diag::cli
