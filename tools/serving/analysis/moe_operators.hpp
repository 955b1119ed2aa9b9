#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "serving/model/device_records.hpp"

namespace hccl_diag::serving {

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
