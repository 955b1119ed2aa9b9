#include "analysis/report/report.hpp"

#include <fmt/format.h>

#include <memory>

#include "analysis/hang/hang_output.hpp"
#include "analysis/slow/slow_output.hpp"
#include "analysis/slow/task_transfers.hpp"
#include "cli/command.hpp"
#include "cli/windows.hpp"
#include "io/output/human.hpp"
#include "io/output/output_file.hpp"
#include "io/wall_clock.hpp"
#include "metrics/symbols/call_resolver.hpp"

namespace hccl_diag::cli {
namespace {

struct ReportArguments {
  JobOptions job;
  std::filesystem::path output = "report.html";
};

/// A hung job has no call in its last minutes, so its end is read by itself, whatever the window.
std::optional<collectives::JobEnding> read_ending(const JobOptions& options, const collectives::Job& job) {
  if ((!job.has.unfinished_calls && !job.reports) || !team.leads()) return std::nullopt;
  collectives::Selection newest{.attempt = options.selection.attempt, .depth = collectives::Depth::newest};
  if (options.selection.until) newest.until = collectives::Moment::at(job.window.end);
  collectives::JobEnding ending{collectives::load_job(options.inputs, newest, [](std::string_view) {})};
  ending.diagnosis = collectives::hang::diagnose(ending.job, {.now = wall_clock_now()});
  return ending;
}

std::string describe_origin(const std::vector<std::filesystem::path>& inputs) {
  std::string origin = "Made by hccl-diag " HCCL_DIAG_VERSION " from " + inputs.front().string();
  return origin + (inputs.size() == 1 ? "." : " and " + counted(inputs.size() - 1, "more input") + ".");
}

/// The function and line, as far as the program's symbols are at hand.
auto site_describer(const std::filesystem::path& input) {
  const auto resolver = std::make_shared<metrics::CallResolver>(
      std::filesystem::is_directory(input) ? input : input.parent_path(), [](std::string_view) {});
  return [resolver](const collectives::CallSite& site) {
    const metrics::SourcePosition position = resolver->resolve(site.module, site.build_id, site.offset);
    const std::string file = std::filesystem::path(position.file).filename().string();
    return file.empty() ? position.function : fmt::format("{} ({}:{})", position.function, file, position.line);
  };
}

int run_report(const ReportArguments& arguments) {
  OutputFile page(team.leads() ? arguments.output : "/dev/null");
  bool may_have_compute = false;
  auto [job, evidence] = analyse_in_windows(
      arguments.job,
      [&](collectives::Job& window, const collectives::JobSource& source, const collectives::Selection& selection) {
        add_task_transfers(window, source, selection);
        may_have_compute = source.may_have_compute();
        return gather_report_evidence(window);
      });
  collectives::JobReport report = conclude(std::move(evidence), job);
  if (may_have_compute) find_slow_kernels(report.slow, arguments.job);
  report.ending = read_ending(arguments.job, job);
  report.origin = describe_origin(arguments.job.inputs);
  report.describe_site = site_describer(arguments.job.inputs.front());
  page.write(report_html(report, job));
  page.commit();
  if (arguments.output == "-") return success;
  const std::optional<collectives::JobEnding>& ending = report.ending;
  const bool hangs = ending && ending->diagnosis.is_finding();
  const std::string verdict =
      hangs ? headline_of(ending->diagnosis, ending->job) : put_into_words(report.slow, job).headline;
  StandardOutput().write(printable(verdict) + "\nWrote " + printable(arguments.output.string()) + "\n");
  return success;
}

Action declare_report_options(CLI::App& app) {
  const auto arguments = std::make_shared<ReportArguments>();
  arguments->job.selection.with_compute = true;
  declare_inputs(app, arguments->job);
  app.add_option("-o,--output", arguments->output, "The page to write (default: report.html)")->type_name("FILE");
  declare_attempt(app, arguments->job.selection);
  declare_window(app, arguments->job.selection);
  declare_ranks(app, arguments->job.selection);
  return [arguments] { return run_report(*arguments); };
}

}  // namespace

extern const Command report_command{
    .name = "report",
    .purpose = "Write the verdicts on a job and their evidence as one HTML page",
    .example = "hccl-diag report job -o report.html",
    .declare_options = declare_report_options,
};

}  // namespace hccl_diag::cli
