#include <fmt/format.h>

#include <memory>

#include "analysis/coverage/coverage.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "export/trace/timeline.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"
#include "io/output/output_file.hpp"

namespace hccl_diag::cli {
namespace {

/// Several hundred megabytes of JSON, which a viewer in a browser must hold in memory.
constexpr std::uint64_t most_viewable_slices = 3'000'000;

struct TraceArguments {
  JobOptions job;
  std::string output = "trace.json";
};

void print_trace_json(const TraceArguments& arguments, const collectives::Job& job, const collectives::Clocks& clocks,
                      const collectives::TimelineTotals& totals) {
  StandardOutput out;
  JsonWriter json(out, JsonStyle::indented);
  write_coverage(json.begin_object(), job, caveats_of(job));
  json.member("output", arguments.output).member("slices", totals.slices).member("arrows", totals.arrows);
  json.member("origin_ns", totals.origin).member("clock_error_ns", clocks.error_bound()).end_object();
}

int run_trace(const TraceArguments& arguments) {
  const bool is_piped = arguments.output == "-";
  if (is_piped && arguments.job.json) fail("--json and -o - cannot both have standard output");
  const collectives::Job job = load_job(arguments.job);
  const collectives::Clocks clocks = collectives::align_clocks(job);
  OutputFile file(arguments.output);
  const collectives::TimelineTotals totals = write_timeline(file, job, clocks);
  file.commit();

  if (totals.slices > most_viewable_slices)
    print_warning("viewers may fail on so large a trace; cut it with --ranks or --last");
  if (arguments.job.json) {
    print_trace_json(arguments, job, clocks, totals);
  } else if (is_piped) {
    for (const std::string& caveat : caveats_of(job)) print_warning(caveat);
  } else {
    fmt::print("Wrote {} with {} and {}. Open it in Perfetto or MindStudio Insight.\n{}.\n{}\n{}\n",
               printable(arguments.output), counted(totals.slices, "slice"), counted(totals.arrows, "arrow"),
               describe_job(job), describe_timing(job.timing), clocks.describe());
    for (const std::string& caveat : caveats_of(job)) fmt::print("{}\n", printable(caveat));
  }
  return success;
}

Action declare_trace_options(CLI::App& app) {
  const auto arguments = std::make_shared<TraceArguments>();
  arguments->job.selection.depth = collectives::Depth::tasks;
  arguments->job.selection.with_compute = true;
  app.add_option("-o,--output", arguments->output, "The trace; MindStudio Insight wants it named trace.json")
      ->type_name("FILE")
      ->capture_default_str();
  declare_job_options(app, arguments->job);
  return [arguments] { return run_trace(*arguments); };
}

}  // namespace

extern const Command trace_command{
    .name = "trace",
    .purpose = "Write a job's timeline for Perfetto and MindStudio Insight",
    .example = "hccl-diag trace job --ranks 0-7 --last 5s -o trace.json",
    .declare_options = declare_trace_options,
};

}  // namespace hccl_diag::cli
