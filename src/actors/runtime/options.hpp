#pragma once

#include <cstddef>

#include "actors/runtime/time.hpp"
#include "support/environment.hpp"

namespace hccl_diag::runtime {

/// What a caller does at a full lane.
enum class OnFull {
  wait,   ///< Waits for at most 100 ms in any second, and past that drops.
  drop,   ///< Never waits.
  block,  ///< Waits for as long as the pipeline makes progress.
};

struct IntakeOptions {
  std::size_t lane_capacity = 8192;  ///< In slots of 64 bytes.
  OnFull on_full = OnFull::wait;
  std::size_t collectors = 1;

  /// The longest pause between sweeps. A shorter one costs CPU time, and a longer one delays events. A caller that has
  /// filled three quarters of its lane ends the pause.
  Duration tick = std::chrono::milliseconds(40);

  /// Reads HCCL_DIAG_LANE_CAPACITY, HCCL_DIAG_ON_FULL and HCCL_DIAG_TICK_MS.
  static IntakeOptions from(const Environment& environment);
};

}  // namespace hccl_diag::runtime
