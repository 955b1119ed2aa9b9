#pragma once

#include <cstddef>

#include "actors/runtime/options.hpp"
#include "events/switches.hpp"

namespace hccl_diag::actors {

struct PipelineOptions {
  /// Threads of the shared pool, and of each stage. A stage with none of its own runs on the pool.
  std::size_t pool_threads = 1;
  std::size_t collector_threads = 0;
  std::size_t tracker_threads = 0;
  std::size_t reporter_threads = 0;

  runtime::IntakeOptions intake;
  SwitchTable switch_table = SwitchTable::source;

  static PipelineOptions from(const Environment& environment);
};

}  // namespace hccl_diag::actors
