#pragma once

#include <vector>

#include "serving/analysis/curves.hpp"
#include "serving/analysis/requests.hpp"

namespace hccl_diag::serving {

/// The tokens that the service put out.
struct Throughput {
  double tokens = 0;
  double seconds = 0;         ///< From the first arrival to the last token.
  std::vector<Sample> rates;  ///< Tokens per second in consecutive windows of about a second, idle ones included.
};

Throughput find_throughput(const Recording& recording, const std::vector<Request>& requests);

/// For each finished request with several tokens, the mean milliseconds from one to the next, at its end.
std::vector<Sample> time_per_token_samples(const std::vector<Request>& requests);

}  // namespace hccl_diag::serving
