#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "actors/calls.hpp"
#include "actors/pipeline.hpp"
#include "backends/capture/writer/crash_ring.hpp"
#include "hccl_diag/api.h"
#include "host/names.hpp"
#include "host/op_numbering.hpp"
#include "host/this_thread.hpp"

namespace hccl_diag::api {

/// A communicator on the caller's side: its lane, and the state that the lane's flag guards.
/// It is reused and never freed, so a call with a stale handle always touches valid memory.
class Communicator {
 public:
  struct Opening {
    std::shared_ptr<const CommInfo> info;
    HcclComm handle = nullptr;
    bool legacy = false;
    actors::Pipeline* pipeline = nullptr;  ///< Null if there is no backend.
    bool has_lane = false;                 ///< Without one, its calls are counted as dropped.
    LossCounters* loss = nullptr;
    capture::CommRing ring;
    std::atomic<std::uint32_t>* dpu_tasks = nullptr;  ///< Shared by all communicators of its DPU stream.
    std::uint32_t dpu_stream = 0;
  };

  class Call;

  /// These three need the library's lock.
  void open(const Opening& opening);
  capture::CommRing close();
  bool is_reusable() const { return lane_.is_idle(); }

  /// For the child of a fork: calls still succeed, and record nothing.
  void abandon();
  bool is_abandoned() const { return abandoned_; }

  bool answers_to(HcclComm handle) const { return HCCL_DIAG_LIKELY(handle_.load(std::memory_order_acquire) == handle); }
  bool is_legacy() const { return legacy_.load(std::memory_order_relaxed); }
  Rank rank() const { return rank_.load(std::memory_order_relaxed); }
  std::uint32_t rank_count() const { return rank_count_.load(std::memory_order_relaxed); }
  bool is_profiled() const { return profiled_; }
  RecentNames& recent_names() { return recent_names_; }

  /// Runs `action(Call&)`, which may post up to `slots` slots, with the lane held. Returns its result, or HCCL_E_PTR
  /// if the communicator was destroyed meanwhile. A lane that cannot be had is our loss, and never the job's failure.
  [[gnu::always_inline]] HcclResult call(HcclComm handle, std::size_t slots, auto&& action);

  /// Posts a task of the latest op, which `fill(Message&)` writes, if the tracker has the right stamp already and
  /// nothing is in the way. Returns false if the task must go through `call`.
  template <class Message = actors::TaskAdded>
  bool try_add_task(HcclComm handle, auto&& fill) {
    return lane_.try_post(
        [&] {
          return HCCL_DIAG_LIKELY(task_thread_ == __builtin_thread_pointer()) && answers_to(handle) &&
                 HCCL_DIAG_LIKELY(posted_.switches == switches_->read());
        },
        [&](runtime::Slot& slot) { fill(actors::Calls::emplace<Message>(slot)); });
  }

  /// The same short cut for a mark, on an op that this communicator has issued.
  bool try_mark(HcclComm handle, OpId op, Mark mark, Time time) {
    return try_add_task<OpMark>(handle, [&](OpMark& marked) {
      ring_.mark(op, mark, time);
      marked = {op, time, posted_.thread, mark};
    });
  }

  /// Numbers the op, notes it in the crash ring and posts it. One in `follow_every` ops, if that is not 0, is
  /// made one that is followed on the card.
  [[gnu::always_inline]] HcclResult begin(HcclComm handle, Op& op, bool registered, std::uint32_t follow_every = 0);

 private:
  /// Returns the new stamp, which the caller must post.
  const actors::Stamp& restamp(ThreadId thread, Switches switches, OpId op);
  void count_drop(bool lane_is_held);

  runtime::Lane lane_;
  std::atomic<HcclComm> handle_ = this;  ///< While it is closed, an address that no caller has.
  const actors::SwitchWord* switches_ = &all_off;
  actors::Stamp posted_;  ///< What the tracker has. A thread of 0 makes the next call post it afresh.
  /// The thread whose next task may go without a new stamp, or null. Its pointer is cheaper to get than its id. A new
  /// thread can inherit the pointer of one that has ended, which could mislabel only the records of an overflow drain.
  const void* task_thread_ = nullptr;
  OpId latest_op_;
  actors::RegisteredOp registered_;
  bool profiled_ = false;
  bool abandoned_ = false;
  std::atomic<bool> legacy_ = false;
  capture::CommRing ring_;
  OpNumbering numbering_;
  RecentNames recent_names_;
  std::atomic<LossCounters*> loss_ = nullptr;
  std::atomic<std::uint32_t>* dpu_tasks_ = nullptr;
  std::uint32_t dpu_stream_ = 0;
  std::atomic<Rank> rank_ = 0;
  std::atomic<std::uint32_t> rank_count_ = 0;

  static const actors::SwitchWord all_off;
};

/// One API call's turn on a communicator.
class Communicator::Call {
 public:
  /// Whether msprof, or a capture that takes `level`, wants the call. If so and the lane is full, it is counted as
  /// dropped. Post only if this returned true.
  [[gnu::always_inline]] bool admit(CaptureLevel level, bool concerns_msprof = true) {
    if (switches_.capture < level && !(concerns_msprof && comm_.profiled_)) return false;
    if (!hold_.has_room()) [[unlikely]] {
      comm_.count_drop(true);
      return false;
    }
    return true;
  }

  /// Posts the stamp first if it has changed. `op` is the op of a task; by default the latest.
  template <class Message>
  [[gnu::always_inline]] void post(const Message& message, OpId op = {}, std::string_view payload = {}) {
    const actors::Stamp& posted = comm_.posted_;
    if (!op) op = comm_.latest_op_;
    if (posted.thread != thread_ || posted.switches != switches_ || posted.op != op) [[unlikely]] {
      actors::Calls::post(hold_, comm_.restamp(thread_, switches_, op));
    }
    actors::Calls::post(hold_, message, payload);
  }

  ThreadId thread() const { return thread_; }
  bool has_registered_op() const { return static_cast<bool>(comm_.registered_.id); }
  OpNumbering& numbering() { return comm_.numbering_; }
  const capture::CommRing& ring() const { return comm_.ring_; }

  std::uint32_t dpu_stream() const { return comm_.dpu_stream_; }
  std::uint32_t next_dpu_task() { return ++*comm_.dpu_tasks_ & UINT16_MAX; }

 private:
  friend Communicator;

  Call(Communicator& comm, runtime::Lane::Hold& hold, ThreadId thread)
      : comm_(comm), hold_(hold), thread_(thread), switches_(comm.switches_->read()) {}

  Communicator& comm_;
  runtime::Lane::Hold& hold_;
  ThreadId thread_;
  Switches switches_;
};

inline HcclResult Communicator::call(HcclComm handle, std::size_t slots, auto&& action) {
  const ThreadId thread = this_thread_id();
  runtime::Lane::Hold hold = lane_.hold(slots + 1);
  if (!hold) [[unlikely]] {
    count_drop(false);
    return HCCL_SUCCESS;
  }
  if (!answers_to(handle)) return HCCL_E_PTR;
  Call turn(*this, hold, thread);
  return action(turn);
}

inline HcclResult Communicator::begin(HcclComm handle, Op& op, bool registered, std::uint32_t follow_every) {
  const HcclResult result = call(
      handle, 1, [&](Call & turn) __attribute__((always_inline)) {
        numbering_.number(op);
        if (follow_every != 0 && is_one_in(follow_every, op)) {
          op.on_card = true;
          op.launch_only = false;
        }
        ring_.begin(op);
        if (posted_.stream != op.stream) [[unlikely]] {
          posted_.stream = op.stream;
          posted_.thread = 0;
        }
        if (turn.admit(CaptureLevel::ops, registered)) {
          turn.post(actors::OpBegun::of(op, registered));
          posted_.op = op.id;
        } else {
          posted_.thread = 0;
          task_thread_ = nullptr;
        }
        latest_op_ = op.id;
        if (registered) registered_ = actors::RegisteredOp::of(op);
        return HCCL_SUCCESS;
      });
  if (result == HCCL_SUCCESS && !op.id) numbering_.skip(op.kind);
  return result;
}

}  // namespace hccl_diag::api
