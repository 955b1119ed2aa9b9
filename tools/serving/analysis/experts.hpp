#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "io/console.hpp"
#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// A row per MoE layer. All rows have the same length.
using LayerMatrix = std::vector<std::vector<double>>;

/// The load while one routing table was in force, as each column's share of its layer.
struct ExpertPeriod {
  std::size_t index = 0;
  LayerMatrix by_slot;
  LayerMatrix by_rank;
  LayerMatrix by_model_expert;  ///< Empty without a routing table.
};

/// Where a period begins on the imbalance curve, or where the last one ends.
struct PeriodMark {
  std::size_t sample = 0;
  double time = 0;  ///< Microseconds since the epoch.
};

/// The expert load of one model instance.
struct ExpertLoad {
  std::string instance;
  std::vector<std::int64_t> ranks;  ///< Ascending.
  std::vector<ExpertPeriod> periods;
  /// For each model pass, the standard deviation of the ranks' loads, averaged over layers.
  std::vector<double> imbalance;
  std::vector<PeriodMark> marks;
};

std::vector<ExpertLoad> find_expert_loads(const Recording& recording, const WarningSink& warn);

}  // namespace hccl_diag::serving
