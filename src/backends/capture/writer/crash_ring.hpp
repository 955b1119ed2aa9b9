#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "backends/capture/format/ring_layout.hpp"
#include "events/loss_counters.hpp"
#include "support/descriptor.hpp"

namespace hccl_diag::capture {

/// Writes one communicator's page of the crash ring, or nothing if it has none. One thread at a time may call it.
/// The process may stop between any two stores, so each change becomes visible through one last store.
class CommRing {
 public:
  CommRing() = default;
  explicit CommRing(CommPage* page) : page_(page) {}

  void begin(const Op& op) const {
    if (page_ == nullptr) return;
    RingSlot& slot = page_->slot_of(op.id);
    std::atomic_ref(slot.token).store(0, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_release);
    slot.begin = slot.changed = op.begin;
    slot.count = op.count;
    slot.bytes = op.bytes;
    slot.root = op.root;
    slot.peer = op.peer;
    slot.tag = op.tag;
    slot.pair_number = op.pair_number;
    slot.kind = op.kind;
    slot.mode = op.mode;
    slot.data_type = op.data_type;
    slot.reduce = op.reduce;
    slot.flags = (op.blocking ? RingSlot::blocking : 0) | (op.launch_only ? RingSlot::launch_only : 0) |
                 (op.on_card ? RingSlot::on_card : 0);
    slot.stream = op.stream;
    slot.mark = Mark::none;
    slot.ending = 0;
    std::atomic_ref(slot.token).store(op.id.token, std::memory_order_release);
  }

  void mark(OpId op, Mark mark, Time time) const {
    RingSlot* slot = find(op);
    if (slot == nullptr || slot->ending != 0) return;
    slot->changed = time;
    std::atomic_ref(slot->mark).store(mark, std::memory_order_release);
  }

  void end(const OpEnd& end) const {
    RingSlot* slot = find(end.op);
    if (slot == nullptr) return;
    if (end.peer != no_rank) {
      slot->peer = end.peer;
      slot->tag = end.tag;
      slot->bytes = end.bytes;
    }
    if (end.pair_number != 0) slot->pair_number = end.pair_number;
    slot->changed = end.time;
    std::atomic_ref(slot->ending).store(static_cast<std::uint8_t>(end.outcome) + 1, std::memory_order_release);
  }

  void note(const CardTime& seen) const;
  void note(const CardNote& fact) const;
  void note(const HostSpan& span) const;

  void set_dropped_calls(std::uint64_t total) const {
    if (page_ != nullptr) page_->dropped_calls = total;
  }

  CommPage* page() const { return page_; }

 private:
  RingSlot* find(OpId op) const {
    return page_ != nullptr && page_->slot_of(op).token == op.token ? &page_->slot_of(op) : nullptr;
  }

  CommPage* page_ = nullptr;
};

/// A process's crash ring. The process holds a lock on the file, by which readers know that it lives.
class CrashRing {
 public:
  /// Returns null, with the cause in `errno`, if there is no room in `shared_memory`.
  static std::unique_ptr<CrashRing> create(const std::string& shared_memory, const ProcessInfo& process,
                                           const std::string& capture_directory);
  CrashRing(const CrashRing&) = delete;
  CrashRing& operator=(const CrashRing&) = delete;
  ~CrashRing();

  /// These two need the caller's lock. When shared memory is full, `add` warns once, and its result writes nothing.
  CommRing add(const CommInfo& comm);
  void retire(CommRing ring);

  /// Needs the caller's lock too. Null when shared memory is full.
  InterpreterPage* add_interpreter();

  /// Counters that outlive the process.
  LossCounters& loss() { return *loss_; }

  /// Any thread may call it, so the process shows life while one of its threads is blocked.
  void note_alive(const Anchor& now);
  void note_exit(const Exit& exit);

  /// Whether a thread of the job has begun a blocking op and not ended it. Any thread may ask.
  bool has_open_blocking_op() const;

  /// Takes the file out of shared memory. Callers that are still running may go on writing.
  void remove_file() const;

 private:
  CrashRing(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}
  bool grow();

  std::string path_;
  Descriptor file_;
  std::vector<char*> extents_;
  std::deque<CommPage*> free_pages_;  ///< Oldest first, so a destroyed communicator stays readable for a while.
  RingHeader* header_ = nullptr;
  LossCounters* loss_ = nullptr;
  std::atomic<bool> is_noting_alive_ = false;
  bool has_warned_ = false;
};

}  // namespace hccl_diag::capture
