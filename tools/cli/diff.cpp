#include <memory>

#include "analysis/diff/diff.hpp"
#include "cli/command.hpp"
#include "cli/windows.hpp"
#include "io/error.hpp"

namespace hccl_diag::cli {
namespace {

struct DiffArguments {
  JobOptions job;
  std::optional<collectives::Moment> baseline_since;
  std::optional<collectives::Moment> baseline_until;
  std::optional<std::uint32_t> baseline_attempt;
};

int run_diff(const DiffArguments& arguments) {
  const std::vector<std::filesystem::path>& inputs = arguments.job.inputs;
  JobOptions second = arguments.job;
  second.inputs = {inputs.back()};
  JobOptions first = arguments.job;
  first.inputs = {inputs.front()};
  collectives::Selection& baseline = first.selection;
  if (arguments.baseline_attempt) baseline.attempt = arguments.baseline_attempt;

  std::error_code ignored;
  const bool one_run =
      std::filesystem::equivalent(inputs.front(), inputs.back(), ignored) && !arguments.baseline_attempt;
  const bool has_own_window = arguments.baseline_since || arguments.baseline_until;
  const bool ends_at_second = one_run && !arguments.baseline_until && (baseline.since || baseline.last);
  if (inputs.size() == 1 && !arguments.baseline_attempt && !has_own_window && !ends_at_second) {
    fail("diff needs two runs, or one run and --since or --last to compare that window with the time before it");
  }

  collectives::RunProfile after;
  {
    collectives::Breakdown breakdown;
    auto [job, slow] = analyse_slowness(second, &breakdown);
    if (ends_at_second && !job.attempts.empty() && job.window.begin <= job.attempts.front().period.begin) {
      fail("the window begins before the job does, so there is no earlier time to compare it with");
    }
    after = profile_of(std::move(slow), job);
    after.breakdown = std::move(breakdown);
    if (has_own_window || ends_at_second) {
      baseline.last.reset();
      baseline.since = arguments.baseline_since;
      baseline.until = ends_at_second ? collectives::Moment::at(job.window.begin) : arguments.baseline_until;
    }
  }
  collectives::Breakdown breakdown;
  auto [job, slow] = analyse_slowness(first, &breakdown);
  collectives::RunProfile before = profile_of(std::move(slow), job);
  before.breakdown = std::move(breakdown);
  const collectives::Diff diff = compare(before, after);

  StandardOutput out;
  if (arguments.job.json) {
    write_diff_json(out, diff, before, after);
  } else {
    out.write(diff_text(diff, before, after));
  }
  if (diff.verdict == collectives::DiffVerdict::unknown) return bad_input;
  return diff.verdict == collectives::DiffVerdict::regressed ? finding : success;
}

Action declare_diff_options(CLI::App& app) {
  const auto arguments = std::make_shared<DiffArguments>();
  JobOptions& job = arguments->job;
  app.add_option("inputs", job.inputs, "The baseline A and the run B, or one run that has both")
      ->type_name("DIR")
      ->expected(1, 2)
      ->required();
  declare_json(app, job);
  declare_attempt(app, job.selection);
  declare_window(app, job.selection);
  declare_ranks(app, job.selection);
  declare_moment(app, "--baseline-since", arguments->baseline_since, "Where A begins, written as for --until");
  declare_moment(app, "--baseline-until", arguments->baseline_until, "Where A ends (in one run: where B begins)");
  app.add_option("--baseline-attempt", arguments->baseline_attempt, "The attempt to take as A")->type_name("N");
  return [arguments] { return run_diff(*arguments); };
}

}  // namespace

extern const Command diff_command{
    .name = "diff",
    .purpose = "Name the ops that got slower between two runs, or two windows of one",
    .example = "hccl-diag diff monday tuesday\n  hccl-diag diff job --since 14:00",
    .declare_options = declare_diff_options,
};

}  // namespace hccl_diag::cli
