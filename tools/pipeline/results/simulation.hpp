#pragma once

#include <string>
#include <vector>

#include "io/console.hpp"
#include "pipeline/costs/cost_model.hpp"
#include "pipeline/results/measured_runs.hpp"
#include "pipeline/results/statistics.hpp"
#include "pipeline/schedule/bottlenecks.hpp"

namespace hccl_diag::pipeline {

struct Setup {
  std::string chip;
  CostModel costs;
  MeasuredRuns measured;
};

/// A program with all that is known of its run. Every output is a view of this.
struct Simulation {
  /// Fails on unpaired flags and on deadlock. Warnings about hazards follow those given.
  Simulation(Program recorded, Setup given, std::vector<std::string> earlier_warnings);

  /// Which figures were used, in a sentence without its full stop.
  std::string costs_note() const;

  Program program;
  Setup setup;
  Schedule schedule;
  std::vector<Index> critical_path;
  std::vector<Stall> stalls;
  Statistics statistics;
  std::vector<std::string> warnings;
};

/// Passes on the first warnings, and counts the rest.
void print_warnings(const Simulation& simulation, const WarningSink& warn);

}  // namespace hccl_diag::pipeline
