#include "pipeline/results/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/schedule/hazards.hpp"

namespace hccl_diag::pipeline {

Simulation::Simulation(Program recorded, Setup given, std::vector<std::string> earlier_warnings)
    : program(std::move(recorded)),
      setup(std::move(given)),
      schedule(schedule_program(program)),
      critical_path(pipeline::critical_path(schedule)),
      stalls(find_stalls(program, schedule)),
      statistics(program, schedule, critical_path),
      warnings(std::move(earlier_warnings)) {
  const Hazards hazards = find_hazards(program, schedule);
  if (!hazards.complete)
    warnings.emplace_back("too many slices overlap to check the whole program for unordered accesses");
  for (const Hazard& hazard : hazards.found) warnings.push_back(describe(program, hazard));
  if (!setup.measured.empty() && !program.declared_cores().empty()) {
    warnings.emplace_back("the profile does not name cores, so the pipes of named cores are not compared with it");
  }
}

std::string Simulation::costs_note() const {
  std::string note = "Costs: " + setup.costs.source();
  if (setup.costs.mskpp_rates()) note += ", with loads into L0A and L0B 1.72 times too fast as in msKPP";
  if (setup.chip != "Ascend910B1")
    note += fmt::format("; the clock and fixed rates are the 910B1's, not {}'s own", setup.chip);
  return note;
}

void print_warnings(const Simulation& simulation, const WarningSink& warn) {
  constexpr std::size_t most = 20;
  const std::vector<std::string>& warnings = simulation.warnings;
  for (std::size_t index = 0; index < std::min(most, warnings.size()); ++index) warn("warning: " + warnings[index]);
  if (warnings.size() > most) warn(fmt::format("{} more warnings are in pipeline.html", warnings.size() - most));
}

}  // namespace hccl_diag::pipeline
