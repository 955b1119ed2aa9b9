#pragma once

#include "job/options.hpp"
#include "stack/cluster.hpp"

namespace simulated {

/// From the end of the communicators' creation until the card has finished the last step.
struct TrainingTime {
  Nanos begin = 0;
  Nanos end = 0;
};

/// Plays the training script and torch_npu for one rank. It never returns if the job hangs.
TrainingTime run_rank(const Options& options, int rank);

}  // namespace simulated
