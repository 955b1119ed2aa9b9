// Writes the captures of a simulated job, and prints as JSON what an analysis should find in them.
#include <CLI/CLI.hpp>
#include <charconv>

#include "bench/jobs/captures.hpp"
#include "io/console.hpp"
#include "io/error.hpp"
#include "io/output/json_writer.hpp"

namespace hccl_diag::generator {
namespace {

constexpr const char* fault_help =
    "KIND[,rank=R][,peer=R][,factor=F][,step=S]; the seed picks what is left out. Kinds: straggler, stutter, "
    "slow-link, killed, frozen, stalled, skipped, other-count";

template <class Number>
std::optional<Number> take_setting(std::map<std::string, std::string>& settings, const std::string& key) {
  const auto setting = settings.extract(key);
  if (!setting) return std::nullopt;
  const std::string& text = setting.mapped();
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) fail("--fault: {} cannot be \"{}\"", key, text);
  return number;
}

Fault parse_fault(const JobPlan& plan, const std::string& text) {
  std::istringstream parts(text);
  std::string part;
  std::getline(parts, part, ',');
  const std::optional<FaultKind> kind = fault_named(part);
  if (!kind) fail("--fault: no kind is named \"{}\"", part);
  std::map<std::string, std::string> settings;
  while (std::getline(parts, part, ',')) settings[part.substr(0, part.find('='))] = part.substr(part.find('=') + 1);

  Fault fault = seeded_fault(plan, *kind, take_setting<Rank>(settings, "rank"));
  fault.peer = take_setting<Rank>(settings, "peer").value_or(fault.peer);
  fault.factor = take_setting<double>(settings, "factor").value_or(fault.factor);
  fault.step = take_setting<std::uint32_t>(settings, "step").value_or(fault.step);
  if (!settings.empty()) fail("--fault: no setting is named \"{}\"", settings.begin()->first);
  return fault;
}

void print_truth(const Simulation& job) {
  std::size_t calls = 0;
  for (const SimulatedRank& rank : job.ranks) calls += rank.calls.size();
  StandardOutput out;
  JsonWriter json(out, JsonStyle::indented);
  json.begin_object().member("ranks", job.ranks.size()).member("calls", calls);
  json.member("duration_ms", job.duration / 1e6).member("hung", job.hung);
  if (!job.hung && !job.plan.faults.empty()) {
    JobPlan healthy = job.plan;
    healthy.faults.clear();
    json.member("cost_ms", job.duration / 1e6 - simulate(healthy).duration / 1e6);
  }
  json.begin_array("faults");
  for (const Fault& fault : job.plan.faults) {
    json.begin_object().member("kind", name_of(fault.kind)).member("rank", fault.rank).member("step", fault.step);
    if (fault.kind == FaultKind::slow_link) json.member("peer", fault.peer);
    if (!causes_hang(fault.kind)) json.member("factor", fault.factor);
    json.end_object();
  }
  json.end_array().end_object();
}

void declare_plan(CLI::App& app, JobPlan& plan) {
  app.option_defaults()->always_capture_default();
  app.add_option("--tensor", plan.tensor, "Ranks in a tensor group");
  app.add_option("--data", plan.data, "Ranks in a data group");
  app.add_option("--pipeline", plan.pipeline, "Stages of the pipeline");
  app.add_option("--ranks-per-host", plan.ranks_per_host, "Ranks that share a clock and fast links");
  app.add_option("--steps", plan.steps, "Training steps");
  app.add_option("--microbatches", plan.microbatches, "Microbatches per step");
  app.add_option("--layers", plan.layers, "Layers per stage");
  app.add_option("--noise", plan.noise, "Relative deviation of work and transfers")->check(CLI::Range(0.0, 1.0));
  app.add_option("--last-stage-work", plan.last_stage_work, "The last stage's work, relative to the others'")
      ->check(CLI::Range(0.0, 100.0));
  app.add_option("--start-delay", plan.start_delay_s, "Seconds by which the job starts later, as a restart does");
  app.add_option("--clock-offset", plan.clock_offset_s, "Seconds by which a host's clock may be off")
      ->check(CLI::Range(0.0, 1e8));
  app.add_option("--clock-drift", plan.clock_drift_ppm, "Parts per million by which it may run fast or slow")
      ->check(CLI::Range(0.0, 1e5));
  app.add_flag("--launch-only", plan.launch_only, "Record launches alone, as HCCL does");
  app.add_flag("!--no-step-marks", plan.step_marks, "Leave out the marks at the beginning of each step");
  app.add_flag("--tasks", plan.tasks, "Report the time of each link in a ring as a task");
  app.add_flag("--rings", plan.rings, "Leave crash rings after a hang");
  app.add_option("--hang-seconds", plan.hang_s, "How long the heartbeats of a hung job go on");
  app.add_option("--seed", plan.seed, "Decides noise, clocks and faults");
}

int generate(int argc, char** argv) {
  CLI::App app("Writes the captures of a simulated training job, and prints its faults and their cost as JSON.");
  JobPlan plan;
  std::filesystem::path directory;
  std::vector<std::string> faults;
  app.add_option("-o,--output", directory, "Directory for the captures")->required();
  app.add_option("--fault", faults, fault_help);
  declare_plan(app, plan);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  for (const std::string& fault : faults) plan.faults.push_back(parse_fault(plan, fault));
  const Simulation job = simulate(plan);
  write_captures(job, directory);
  print_truth(job);
  return 0;
}

}  // namespace
}  // namespace hccl_diag::generator

int main(int argc, char** argv) {
  try {
    return hccl_diag::generator::generate(argc, argv);
  } catch (const hccl_diag::Error& error) {
    hccl_diag::print_warning(error.what());
    return 2;
  }
}
