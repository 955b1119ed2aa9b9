// Mixture-of-experts models: the load on each expert, and each rank's time in the experts' operators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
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

// Ranks are labelled by pid, or by "host-pid" where two hosts share a pid, and come in the text order of their labels.

/// The time that one rank's experts computed in each decoder layer.
struct RankCompute {
  std::string rank;
  std::vector<double> nanoseconds_by_layer;
};

/// Each layer runs two grouped matrix multiplications, and the recording is taken to begin at layer 0.
std::vector<RankCompute> find_expert_compute(const std::vector<OperatorFile>& files, std::size_t layer_count);

/// The durations of one rank's dispatch and combine operators, in nanoseconds.
struct RankExchange {
  std::string rank;
  double mean = 0;
  std::optional<double> mean_margin;  ///< Half the width of the mean's 95% confidence interval.
  double percentile_2_5 = 0;
  double percentile_97_5 = 0;
};

std::vector<RankExchange> find_expert_exchange(const std::vector<OperatorFile>& files);

}  // namespace hccl_diag::serving
