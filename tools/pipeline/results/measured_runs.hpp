#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "pipeline/program/hardware.hpp"

namespace hccl_diag::pipeline {

/// One row of msprof's PipeUtilization.csv, in microseconds.
struct MeasuredRun {
  std::size_t row = 0;  ///< Among the data rows, from 0.
  std::optional<double> total;
  std::array<std::optional<double>, pipes_per_core> pipes;
};

using MeasuredRuns = std::vector<MeasuredRun>;

/// The rows that hold a time other than 0. Fails if there is none.
MeasuredRuns read_measured_runs(const std::filesystem::path& path);

}  // namespace hccl_diag::pipeline
