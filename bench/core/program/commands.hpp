#pragma once

#include "bench/core/program/options.hpp"

namespace hccl_diag::bench {

// Each prints its result and returns the exit status.
int time_standard_ops(const Options& options);
int measure_load(const Options& options);

}  // namespace hccl_diag::bench
