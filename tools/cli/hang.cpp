#include <memory>

#include "analysis/hang/hang_output.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "io/wall_clock.hpp"
#include "live/stacks/stuck_interpreters.hpp"

namespace hccl_diag::cli {
namespace {

struct HangArguments {
  JobOptions job;
  collectives::hang::Options options;
};

int run_hang(const HangArguments& arguments) {
  using namespace collectives;
  live::dump_stuck_interpreters(arguments.job.inputs, live::Redump::always);
  const auto source = open_job(arguments.job.inputs, Depth::newest, print_warning);
  const Job job = load_job(*source, arguments.job);
  const hang::Diagnosis diagnosis = hang::diagnose(job, {arguments.options.stall, wall_clock_now()});
  const Attempt* const previous = job.previous_attempt();
  const Job earlier = previous != nullptr ? source->load({.attempt = previous->number, .depth = Depth::newest}) : Job();
  const hang::Diagnosis ending = hang::diagnose(earlier, arguments.options);

  StandardOutput out;
  if (arguments.job.json) {
    JsonWriter json(out, JsonStyle::indented);
    write_diagnosis(json.begin_object(), diagnosis, job);
    if (earlier.ranks.empty()) {
      json.key("previous_attempt").null();
    } else {
      write_verdict(json.begin_object("previous_attempt").member("attempt", earlier.attempt), ending, earlier);
      json.end_object();
    }
    json.end_object();
  } else {
    out.write(hang_text(diagnosis, job));
    if (!earlier.ranks.empty()) out.write('\n' + earlier_attempt_text(ending, earlier));
  }
  return diagnosis.is_finding() ? finding : success;
}

Action declare_hang_options(CLI::App& app) {
  const auto arguments = std::make_shared<HangArguments>();
  arguments->job.selection.depth = collectives::Depth::newest;
  declare_inputs(app, arguments->job);
  declare_json(app, arguments->job);
  declare_attempt(app, arguments->job.selection);
  declare_until(app, arguments->job.selection);
  declare_stall(app, arguments->options.stall, "from the job's recent pauses, 3 s to 2 min");
  return [arguments] { return run_hang(*arguments); };
}

}  // namespace

extern const Command hang_command{
    .name = "hang",
    .purpose = "Name the rank that a running or dead job waits for",
    .example = "hccl-diag hang job",
    .declare_options = declare_hang_options,
};

}  // namespace hccl_diag::cli
