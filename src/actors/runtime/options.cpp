#include "actors/runtime/options.hpp"

namespace hccl_diag::runtime {

IntakeOptions IntakeOptions::from(const Environment& environment) {
  using std::chrono::milliseconds;
  const IntakeOptions defaults;
  const auto default_tick = static_cast<std::uint64_t>(defaults.tick / milliseconds(1));
  return {.lane_capacity = environment.number("HCCL_DIAG_LANE_CAPACITY", {1, 1 << 22}, defaults.lane_capacity),
          .on_full = static_cast<OnFull>(environment.choice("HCCL_DIAG_ON_FULL", {"wait", "drop", "block"})),
          .tick = milliseconds(environment.number("HCCL_DIAG_TICK_MS", {1, 100}, default_tick))};
}

}  // namespace hccl_diag::runtime
