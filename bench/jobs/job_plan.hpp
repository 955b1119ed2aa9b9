// What to generate: a training job with tensor, data and pipeline groups, and what goes wrong in it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "events/ids.hpp"

namespace hccl_diag::generator {

enum class FaultKind : std::uint8_t {
  straggler,    ///< The rank's work between calls takes `factor` times as long.
  stutter,      ///< The rank pauses before a tenth of its calls, for `factor` times a layer's forward work.
  slow_link,    ///< Data from the rank to `peer` moves `factor` times slower.
  killed,       ///< The process dies before a collective.
  frozen,       ///< The process stops before a collective, and its heartbeat with it.
  stalled,      ///< The process lives on, but never enters a collective.
  skipped,      ///< The rank leaves out one collective.
  other_count,  ///< The rank passes twice the count to one collective.
};

std::string_view name_of(FaultKind kind);
std::optional<FaultKind> fault_named(std::string_view name);
constexpr bool causes_hang(FaultKind kind) { return kind >= FaultKind::killed; }

struct Fault {
  FaultKind kind = FaultKind::straggler;
  Rank rank = 0;
  Rank peer = no_rank;
  double factor = 2;
  std::uint32_t step = 0;      ///< A slowdown lasts from this step on. A hang happens in it.
  std::uint32_t position = 0;  ///< Picks the collective of that step at which a hang happens.
};

/// Ranks count through a tensor group first, then a data group, then the pipeline's stages.
struct JobPlan {
  std::uint32_t tensor = 2;
  std::uint32_t data = 2;
  std::uint32_t pipeline = 2;
  std::uint32_t ranks_per_host = 8;
  std::uint32_t steps = 20;
  std::uint32_t microbatches = 4;
  std::uint32_t layers = 2;  ///< Per stage.

  double noise = 0.03;         ///< The relative standard deviation of each piece of work and each transfer.
  double last_stage_work = 1;  ///< How much more the last stage computes than the others.
  std::uint32_t start_delay_s = 0;
  double clock_offset_s = 0;   ///< Each host's clock is off by up to this, either way.
  double clock_drift_ppm = 0;  ///< Likewise for its rate.
  bool launch_only = false;    ///< Hosts run ahead of their devices, wait once per step, and record no ends.
  bool step_marks = true;      ///< Whether ranks say when a step begins.
  bool tasks = false;          ///< Whether a completed collective has a task for the link to the next rank of its ring.
  bool rings = false;          ///< Whether a hung job leaves crash rings, which tell frozen from dead.
  std::uint32_t hang_s = 300;  ///< How long the heartbeats of a hung job go on.
  std::uint64_t seed = 1;
  std::vector<Fault> faults;

  std::uint32_t ranks() const { return tensor * data * pipeline; }
  std::uint32_t stage_of(Rank rank) const { return rank / (tensor * data); }
  std::uint32_t host_of(Rank rank) const { return rank / ranks_per_host; }
  /// The ranks that `rank` sends to: its successor in the ring of each group, and the neighbouring stages.
  std::vector<Rank> link_peers(Rank rank) const;
};

/// Throws `Error` if the plan cannot be simulated.
void check(const JobPlan& plan);

/// A fault whose rank, time and strength follow from the plan's seed and the number of faults that it has so far.
Fault seeded_fault(const JobPlan& plan, FaultKind kind, std::optional<Rank> rank = {});

}  // namespace hccl_diag::generator
