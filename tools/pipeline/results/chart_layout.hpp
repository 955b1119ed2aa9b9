#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "pipeline/results/simulation.hpp"

namespace hccl_diag::pipeline {

inline constexpr std::array<std::string_view, 4> chart_kinds = {"Transfer", "Cube", "Vector", "Flag"};

/// The position in `chart_kinds`.
std::size_t chart_kind(const Instruction& instruction);

/// What the picture and the page agree on. Their lanes are `Statistics::pipes`.
struct ChartLayout {
  explicit ChartLayout(const Simulation& simulation);

  std::vector<std::size_t> lane_of_queue;
  std::vector<bool> critical;  ///< By instruction.
};

}  // namespace hccl_diag::pipeline
