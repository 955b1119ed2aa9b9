#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "device/op_info_ring.hpp"
#include "device/profapi/device_reporter.hpp"

namespace hccl_diag::device {

/// One thread's latest tasks. Those that were reported stay until they are overwritten, because they may still fault.
class TaskQueue {
 public:
  static constexpr std::size_t capacity = 2176;

  struct Entry {
    profapi::DeviceTask task;
    OpInfoRing::Number op_info = 0;
  };

  explicit TaskQueue(std::uint64_t thread) : thread_(thread) {}

  std::uint64_t thread() const { return thread_; }
  bool has_pending() const { return added_ != drained_; }
  bool is_full() const { return added_ - drained_ == capacity; }

  /// The queue must not be full.
  void add(const Entry& entry) { entries_[added_++ % capacity] = entry; }

  template <class Visit>
  void drain(Visit visit) {
    for (; drained_ != added_; ++drained_) visit(entries_[drained_ % capacity].task);
  }
  void discard() { drained_ = added_; }

  /// The newest with these ids, or null.
  const Entry* find(std::uint32_t stream, std::uint32_t id) const {
    for (std::uint64_t age = 1; age <= std::min<std::uint64_t>(added_, capacity); ++age) {
      const Entry& entry = entries_[(added_ - age) % capacity];
      if (entry.task.stream == stream && entry.task.id == id) return &entry;
    }
    return nullptr;
  }

 private:
  std::uint64_t thread_;
  std::uint64_t added_ = 0;
  std::uint64_t drained_ = 0;
  std::vector<Entry> entries_ = std::vector<Entry>(capacity);
};

}  // namespace hccl_diag::device
