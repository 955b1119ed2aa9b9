#include <fmt/format.h>

#include <memory>

#include "backends/capture/format/chunk.hpp"
#include "cli/capture_profile.hpp"
#include "cli/command.hpp"
#include "formats/archive/archive_reader.hpp"
#include "io/input/file.hpp"
#include "metrics/tree/load_view.hpp"
#include "metrics/views/summary.hpp"
#include "metrics/views/view_files.hpp"

namespace hccl_diag::cli {
namespace {

constexpr std::size_t default_top_scopes = 30;

struct MetricsOptions {
  std::string output;
  std::size_t top = 0;
  JobOptions job;
};

/// Whether the input is a capture and not a configuration file.
bool is_recording(const std::filesystem::path& input) {
  if (std::error_code error; !is_regular_file(input, error)) return is_directory(input, error);
  const std::string head = read_first_bytes(input, collectives::archive_head_bytes);
  return head.starts_with(capture::chunk_magic) || collectives::is_archive_head(head);
}

metrics::MetricView view_of(const JobOptions& job) {
  if (job.inputs.size() > 1 || is_recording(job.inputs.front())) {
    return metrics::view_of_capture(job.inputs.front(), capture_profile(job));
  }
  const auto read_capture = [&](const std::filesystem::path& directory) {
    return capture_profile({{directory}, job.selection});
  };
  return metrics::load_view(job.inputs.front(), read_capture, print_warning);
}

int run_metrics(const MetricsOptions& options) {
  const metrics::MetricView view = view_of(options.job);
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
  app.add_option("INPUT", options->job.inputs, "An HPCVIEW configuration, or a job's directories or snapshots")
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
