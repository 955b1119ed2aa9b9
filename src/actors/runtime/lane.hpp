#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "actors/runtime/queue.hpp"
#include "actors/runtime/slot.hpp"
#include "support/expect.hpp"

namespace hccl_diag::runtime {

class Intake;
struct Station;

/// What a collector took from one lane.
struct LaneBatch {
  std::shared_ptr<const void> source;  ///< As given to `Lane::open`.
  bool opened = false;                 ///< The first batch of that source.
  bool closed = false;                 ///< Whether this is the lane's last batch.
  std::uint64_t dropped = 0;           ///< The source's total so far.
  std::vector<Slot> slots;             ///< The slots hold whole messages only.
};

/// Carries one source's messages, in order, from any of the job's threads to a collector.
///
/// A caller holds the lane through an atomic flag for the few nanoseconds of a send. The flag orders the messages,
/// guards whatever the source keeps beside the lane, and lets a barrier know when earlier callers are through.
/// Opening and closing are states and not messages, so they cannot be dropped. Once opened, a lane must live as long
/// as its intake; when it is idle it may be opened for another source.
class Lane {
 public:
  class Hold {
   public:
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    [[gnu::always_inline]] ~Hold() {
      if (access_ != Access::none) lane_.release(position_);
    }

    /// False if another caller has kept the flag for 2 s, as a thread that a signal handler interrupted would.
    explicit operator bool() const { return access_ != Access::none; }

    /// Whether the slots asked for may be pushed. If not, call `Lane::count_drop`.
    bool has_room() const { return access_ == Access::with_room; }

    /// Adds a slot for the caller to fill in. The collector sees nothing of it until the hold ends.
    [[gnu::always_inline]] Slot& emplace_back() {
      if (!HCCL_DIAG_LIKELY(position_ % block_slots != 0) && !lane_.begin_block(position_)) {
        return lane_.queue_->discarded;
      }
      return lane_.slot_at(position_++);
    }

   private:
    friend Lane;
    enum class Access { none, without_room, with_room };

    Hold(Lane& lane, Access access) : Hold(lane, access, lane.position()) {}
    Hold(Lane& lane, Access access, std::uint64_t position) : lane_(lane), access_(access), position_(position) {}

    Lane& lane_;
    Access access_;
    std::uint64_t position_;  ///< The position of the next slot.
  };

  Lane() = default;
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  /// Takes the flag and, waiting as the intake allows, finds room. A lane that is not open has none.
  /// In steady state this neither allocates nor enters the kernel.
  [[gnu::always_inline]] Hold hold(std::size_t slots) {
    const bool taken = !flag_.exchange(true);
    const std::uint64_t next = position();
    if (HCCL_DIAG_LIKELY(taken) && next + slots <= room_until_) [[likely]] {
      return {*this, Hold::Access::with_room, next};
    }
    return {*this, hold_slowly(slots, taken)};
  }

  /// The shortest way to send one slot: it posts `fill(Slot&)` if the lane is free and has room, and `is_ready()`,
  /// asked with the flag held, agrees. Otherwise it has done nothing, and the caller goes through `hold`.
  bool try_post(auto&& is_ready, auto&& fill) {
    if (!HCCL_DIAG_LIKELY(!flag_.exchange(true))) return false;
    const std::uint64_t next = position();
    if (!HCCL_DIAG_LIKELY(next < room_until_ && next % block_slots != 0 && is_ready())) {
      flag_.store(false, std::memory_order_release);
      return false;
    }
    fill(slot_at(next));
    release(next + 1);
    return true;
  }

  /// Room for `closing_slots` even in a full lane, at once. Only `close` may follow.
  static constexpr std::size_t closing_slots = 2;
  Hold hold_to_close();

  /// Returns the source's total.
  std::uint64_t count_drop() { return ++dropped_; }

  /// The lane must be idle, and always be given the same intake. Calls on one intake must not overlap.
  void open(Intake& intake, std::shared_ptr<const void> source);

  /// What it holds is still collected, and then it is idle.
  void close();
  bool is_idle() const { return state_ == State::idle; }

  /// For the child of a fork, where no collector runs: from now on it has no room, and is never idle.
  void abandon();

  /// Waits for the calls that hold one of the intake's lanes now. Any call after those sees what this thread stored
  /// before. Returns false if a caller has kept its lane for 2 s.
  static bool await_callers(const Intake& intake);

  /// The slots posted to all of the intake's lanes since the start.
  static std::uint64_t total_posted(const Intake& intake);

 private:
  friend class Sweeper;

  enum class State { idle, opening, open, closing, opening_and_closing, abandoned };

  static constexpr std::size_t block_slots = 1024;

  /// Slots are enqueued blank, a block at a time, and callers then write their messages in place. So a call copies its
  /// message once, and touches none of the queue's own state. The collector takes no more than `written_` slots.
  struct Queue {
    struct Traits : TokenOnlyTraits {
      static constexpr std::size_t BLOCK_SIZE = block_slots;
    };
    explicit Queue(std::size_t capacity);

    /// Returns the block's first slot, or null if there is no room.
    Slot* enqueue_block() noexcept;

    std::size_t largest_message;
    moodycamel::ConcurrentQueue<Slot, Traits> slots;
    moodycamel::ProducerToken token;
    Slot discarded;  ///< Takes what is pushed without room.
  };

  /// The position of the next slot, for the caller that has the flag.
  std::uint64_t position() const { return written_.load(std::memory_order_relaxed); }

  [[gnu::always_inline]] Slot& slot_at(std::uint64_t position) const {
    Slot& slot = block_[position % block_slots];
    // This takes the lines that follow back from the collector's core before the next calls need them.
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(&slot) + 4 * sizeof slot), 1);
    return slot;
  }

  [[gnu::always_inline]] void release(std::uint64_t written) {
    const std::atomic<bool>* const parked = collector_parked_;
    written_.store(written, std::memory_order_release);
    flag_.store(false, std::memory_order_release);
    if (*parked) [[unlikely]] {
      wake_collector_for_messages();
    }
  }

  [[gnu::cold]] bool begin_block(std::uint64_t position) noexcept;
  std::uint64_t wake_mark(std::uint64_t taken) const;
  Hold::Access hold_slowly(std::size_t slots, bool taken);
  bool await_flag();
  void wake_collector_for_messages() noexcept;

  // For the collector.
  std::size_t backlog() const { return written_.load(std::memory_order_acquire) - taken_; }
  bool has_news() const;
  void take(std::size_t slots, LaneBatch& batch);

  static constexpr std::atomic<bool> no_collector = false;

  // The caller's cache line. All that is not atomic is guarded by the flag.
  alignas(64) std::atomic<bool> flag_ = false;
  std::atomic<bool> jammed_ = false;
  bool accepts_ = false;
  std::uint64_t room_until_ = 0;  ///< Up to here, a caller need not look at what the collector has taken.
  std::atomic<std::uint64_t> written_ = 0;
  Slot* block_ = nullptr;  ///< The one that was enqueued last.
  std::unique_ptr<Queue> queue_;
  const std::atomic<bool>* collector_parked_ = &no_collector;

  alignas(64) std::atomic<std::uint64_t> taken_ = 0;
  std::atomic<State> state_ = State::idle;
  std::atomic<std::uint64_t> dropped_ = 0;
  std::uint64_t dropped_as_told_ = 0;
  Lane* next_ = nullptr;
  Intake* intake_ = nullptr;
  Station* station_ = nullptr;
  std::shared_ptr<const void> source_;
};

}  // namespace hccl_diag::runtime
