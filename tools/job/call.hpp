#pragma once

#include <cstdint>

#include "events/op.hpp"
#include "events/task.hpp"
#include "job/track.hpp"

namespace hccl_diag::collectives {

/// The arguments of a call. A job repeats few of them, so each rank keeps every distinct one once.
struct Shape {
  std::uint64_t count = 0;  ///< Elements in one rank's block. For the uneven kinds, all that this rank contributes.
  std::uint64_t bytes = 0;  ///< The same in bytes. For a receive that has ended, what arrived.
  Rank root = no_rank;      ///< A rank of the communicator, as is `peer`.
  Rank peer = no_rank;
  std::int32_t tag = no_tag;
  ThreadId thread = 0;
  std::uint32_t stream = 0;  ///< The stream of the card that runs it, from 1. 0 if unknown, or if the host runs it.
  NameId algorithm = NameId::none;  ///< `RankRecord::name` turns it into text.
  OpKind kind = OpKind::unknown;
  OpMode mode = OpMode::eager;
  Engine engine = Engine::none;
  DataType data_type = DataType::other;
  ReduceOp reduce = ReduceOp::none;
  bool blocking = false;  ///< The calling thread waits from the call's beginning to its end.

  bool operator==(const Shape&) const = default;
};

/// What is known of a call's end, and so what `Call::end` means.
enum class CallState : std::uint8_t {
  open,           ///< It had not ended when the data stops. `end` is 0.
  completed,      ///< It ended at `end`.
  seen_complete,  ///< Polling found it complete at `end`: it ended at some earlier time.
  failed,         ///< It returned an error at `end`.
  cancelled,      ///< It was withdrawn at `end`.
  /// The recording does not follow it to its end. `end` is when the launching call returned, or 0.
  launch_only,
  end_unknown,  ///< Its end was lost, or nobody followed it to the end. `end` is 0.
};

/// One rank's part in one op. A large job has ten million of these.
struct Call {
  /// When the host made the call, in nanoseconds since 1970 by the rank's own host, as are all times of the model. An
  /// input that knows only the card's times repeats `arrival` here. The calls of one batch have the same.
  Time begin = 0;
  Time end = 0;                   ///< `taken_at` says where it was taken.
  Time arrival = 0;               ///< When the card reached the call. 0 if it has not, or if nobody saw it.
  std::uint64_t number = 0;       ///< From 1. A collective has the same number on all ranks of its communicator.
  std::uint32_t shape = 0;        ///< An index into `RankRecord::shapes`.
  std::uint32_t pair_number = 0;  ///< It is the n-th send to, or receive from, its peer. 0 if unknown.
  std::uint32_t call_site = 0;    ///< An index into `RankRecord::call_sites`, where 0 is the unknown one.
  CallState state = CallState::open;
  TakenAt taken_at = TakenAt::host;  ///< Where its end is taken, also while it is open.
  bool is_queued = false;            ///< It is open, and its device is known not to have started it.

  bool is_complete() const { return state == CallState::completed || state == CallState::seen_complete; }
  /// When the rank arrived at the op: the card's arrival if that is known, and otherwise the host's call.
  Time start() const { return arrival != 0 ? arrival : begin; }
  /// From `start()` to `end`, or 0 without an end.
  Time duration() const { return end > start() ? end - start() : 0; }

  bool operator==(const Call&) const = default;
};
static_assert(sizeof(Call) == 48);

/// A thread blocked on a call that is not `blocking` by itself. Waits for several calls at once overlap.
struct Wait {
  OpId op;
  Time begin = 0;
  Time end = 0;  ///< 0 while it lasts.
  ThreadId thread = 0;
  bool any = false;  ///< The end of any one of the calls that the thread waits for releases it.

  bool operator==(const Wait&) const = default;
};

/// How the device spent a call's time, in nanoseconds.
struct DeviceTimes {
  OpId op;
  std::uint64_t wait = 0;             ///< The time spent waiting for other ranks.
  std::uint64_t synchronization = 0;  ///< The part of `wait` before the first transfer.
  std::uint64_t transit = 0;          ///< The time spent moving data.

  bool operator==(const DeviceTimes&) const = default;
};

/// Data that the device moved between this rank and one peer.
struct Transfer {
  OpId op;  ///< Empty if the transfer is a total over several ops.
  std::uint64_t bytes = 0;
  std::uint64_t duration = 0;  ///< In nanoseconds.
  Rank peer = no_rank;         ///< A rank of the communicator; none if the input does not say.
  Link link = Link::unknown;

  bool operator==(const Transfer&) const = default;
};

}  // namespace hccl_diag::collectives
