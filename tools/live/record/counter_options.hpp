#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/console.hpp"
#include "live/record/job_environment.hpp"

namespace hccl_diag::record {

struct CounterOptions {
  std::vector<std::string> lists;  ///< Each as `perf stat -e` takes it; or one alone that is "thread" or "none".
  std::optional<std::uint32_t> slots;
};

/// Puts the options into the job's environment, whose own settings hold where there are none. Throws `Error` for a
/// mistake, so that it costs no run. Warns of events that this host cannot count.
void set_counters(const CounterOptions& options, JobEnvironment& environment, const WarningSink& warn);

}  // namespace hccl_diag::record
