// A rank's finished calls as one chain of segments, which is what a replay runs and what `slow` compares among ranks.
//
//   ... leave op 7 |------ own work ------| arrive at op 8 ... leave op 8 |--- own work ---| arrive at op 9 ...
//       \______________ one segment ___________________/       \____________ the next ___________________/
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "job/graph.hpp"
#include "job/timing/clocks.hpp"
#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

/// A moment that ranks wait for: when the last of those that it needs has arrived. The first ones are the graph's ops.
using SyncPoint = std::uint32_t;
inline constexpr SyncPoint no_sync_point = UINT32_MAX;

/// A rank leaves one op, works, and arrives at the next. Any of the three parts can be absent. Times are in
/// nanoseconds.
struct Segment {
  enum class Work : std::uint8_t {
    none,
    known,
    unknown,  ///< Calls are missing from it, so it may hold waiting.
  };

  // The op that the rank leaves.
  SyncPoint leaves = no_sync_point;
  float transfer = 0;  ///< The time in that op after its last arrival.

  // The rank's own work. Where nothing recorded whether it waited for an earlier call, its length has three readings.
  /// The time since its previous arrival or recorded wait. This is the work if it waited for nothing else.
  float length = 0;
  /// The time since the last member reached an earlier call that has ended meanwhile.
  float after_arrival = 0;
  /// The time since that call ended. This is the work if the rank waited for the call.
  float after_end = 0;
  // What the host did meanwhile, where the card does the work.
  float launch_lead = std::numeric_limits<float>::infinity();  ///< How long before the arrival it launched the call.
  float after_sync = std::numeric_limits<float>::infinity();   ///< From its wait for the card, if any, to the launch.
  float host_work = 0;                                         ///< The time since its previous launch, less its waits.

  // The arrival that ends the work.
  SyncPoint arrives = no_sync_point;
  float time = 0;           ///< The time of the arrival, counted from `Timelines::origin`.
  float next_transfer = 0;  ///< The `transfer` of the call at which it arrives.
  std::uint32_t stream = 0;
  const Call* call = nullptr;
  CommIndex comm = 0;

  Work work = Work::none;
  bool leaves_unmarked = false;     ///< The op ran in the background, and nothing says whether the rank waited for it.
  bool follows_end = false;         ///< Such an op ended during the work.
  bool follows_collective = false;  ///< The last of those is a collective.
  bool follows_own_stream = false;  ///< The last of those ran on the stream of the call that ends the work.
  bool begins_wait = false;         ///< The work ends where the rank starts to wait for a call that it made earlier.
  bool is_queued = false;           ///< The call was held back by its stream while the rank's work went on.
};

struct Timeline {
  double start = 0;  ///< This and `end` count from `Timelines::origin`.
  double end = 0;
  std::vector<Segment> segments;
};

struct Timelines {
  /// Where most calls were timed. Launch times tell no waits, so they cannot be replayed.
  TakenAt basis = TakenAt::launch;
  bool has_one_clock = true;
  Time origin = 0;  ///< On the job's clock.
  std::size_t sync_point_count = 0;
  std::vector<Timeline> ranks;  ///< Parallel to `Job::ranks`.
};

Timelines build_timelines(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits);

}  // namespace hccl_diag::collectives
