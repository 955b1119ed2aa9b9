#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backends/capture/format/definitions.hpp"
#include "events/comm.hpp"
#include "events/counters.hpp"
#include "events/process.hpp"
#include "job/call.hpp"
#include "job/period.hpp"
#include "job/stack.hpp"
#include "job/track.hpp"

namespace hccl_diag::collectives {

using capture::CallSite;

/// An index into `Job::communicators`.
using CommIndex = std::uint32_t;

/// What one rank did in one communicator.
struct Membership {
  CommIndex comm = 0;
  Rank rank = 0;  ///< The rank's number within the communicator.
  std::uint32_t device = 0;
  CommProgress progress;  ///< The counts at the end of the data, which may lie past the calls below.
  /// It has no ops, but the job prepared it for fused operators, whose traffic no input shows. So the rank may be
  /// communicating while it seems silent.
  bool may_have_fused_ops = false;

  /// Sorted by number. Numbers are missing where calls were dropped or not asked for.
  std::vector<Call> collectives;
  std::vector<Call> point_to_point;  ///< Sorted in the same way.
  std::vector<Wait> waits;           ///< Sorted by their beginning.

  std::vector<Task> tasks;                ///< In the order of their launch. Empty unless tasks were asked for.
  std::vector<DeviceTimes> device_times;  ///< Sorted by op. Empty unless the input splits an op's time.
  /// Sorted by op. They come from the device or from `add_task_transfers`.
  std::vector<Transfer> transfers;

  /// Returns null if the call is not in the data.
  const Call* find(OpId op) const;
  Call* find(OpId op);
  const DeviceTimes* device_times_of(OpId op) const;
};

/// What the files say of a process's life.
struct Life {
  Time started = 0;
  Time last_sign = 0;         ///< Its last heartbeat or event. 0 if the format has no heartbeat.
  std::optional<Exit> exit;   ///< It called `exit` or returned from `main`.
  std::optional<bool> alive;  ///< Whether it existed at `checked`. Known only from a crash ring.
  Time checked = 0;
};

/// A time in which the rank's calls are missing from the data.
struct Gap {
  enum class Cause : std::uint8_t { capture_off, tasks_off, missing_data };

  Period period;  ///< Ends at `end_of_time` if it still lasts.
  Cause cause = Cause::capture_off;

  bool hides_calls() const { return cause != Cause::tasks_off; }
  bool operator==(const Gap&) const = default;
};

/// An error by which a rank's card answered a question about its progress.
struct CardFault {
  Time time = 0;
  std::int32_t code = 0;  ///< CANN's error code.
};

/// What being recorded cost a rank's process, from its start.
struct RecordingCost {
  Time elapsed = 0;
  Time in_calls = 0;    ///< The time in our wrappers on the job's threads, or 0 if they do not measure it.
  Time in_threads = 0;  ///< CPU time of our own threads.
};

/// All that is known of one global rank.
struct RankRecord {
  Rank rank = 0;
  std::string host;  ///< Empty if unknown. Ranks of one host share a clock.
  std::uint32_t pid = 0;
  std::string program;
  std::string source;  ///< A file that it came from, for messages.

  Life life;
  Period period;  ///< The time that was read of this rank.
  std::vector<Gap> gaps;
  Loss loss;                     ///< What its process has lost since it started.
  bool damaged = false;          ///< Some of its files could be read only in part.
  bool lacks_beginning = false;  ///< The window begins in segments that have been deleted.

  std::vector<Membership> memberships;  ///< Sorted by `comm`.
  std::vector<Step> steps;              ///< The application's own marks, by time.
  Samples samples;                      ///< The samples of its process's threads, sorted by time.
  std::vector<Track> tracks;
  std::optional<CardFault> card_fault;
  std::optional<RecordingCost> cost;
  std::vector<Stack> stacks;
  std::vector<StackSample> stack_samples;  ///< Sorted by time.
  Stack last_stack;                        ///< Where its main thread is when the data ends. Empty if unknown.
  LastStack last_stack_is = LastStack::none;
  std::string stack_problem;  ///< Why the last stack could not be read, if anyone tried.

  std::vector<Shape> shapes;
  std::vector<CallSite> call_sites = {CallSite{}};
  std::unordered_map<NameId, std::string> names;

  const Shape& shape_of(const Call& call) const { return shapes[call.shape]; }
  /// Returns an empty text if the name is unknown.
  std::string_view name(NameId id) const;
  /// Null if the data shows no part of this rank in that communicator.
  const Membership* membership(CommIndex comm) const;

  /// Calls and events that are missing from its capture, for whatever reason.
  std::uint64_t lost() const { return loss.dropped_calls + loss.abandoned_messages + loss.unwritten_events; }
};

/// A call together with its communicator and its op.
struct CallRef {
  const Membership* membership = nullptr;
  const Call* call = nullptr;
  OpId op;
};

/// Calls `visit(const CallRef&)` for each call of the rank, communicator by communicator.
template <class Visit>
void for_each_call(const RankRecord& rank, Visit&& visit) {
  for (const Membership& member : rank.memberships) {
    for (const Call& call : member.collectives) visit(CallRef{&member, &call, OpId::collective(call.number)});
    for (const Call& call : member.point_to_point) visit(CallRef{&member, &call, OpId::point_to_point(call.number)});
  }
}

/// All calls of the rank, sorted by their beginning.
std::vector<CallRef> calls_in_time_order(const RankRecord& rank);

}  // namespace hccl_diag::collectives
