#pragma once

#include <hccl/hcomm_diag.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

namespace hccl_diag::device {

/// Keeps what the last 2048 ops said about themselves, for the report of a task that faults long after it was issued.
class OpInfoRing {
 public:
  static constexpr std::size_t slot_count = 2048;
  static constexpr std::size_t max_size = 2048;

  /// Counts the saves from 1. 0 names none.
  using Number = std::uint64_t;

  Number newest() const { return newest_; }

  /// `info` holds at most `max_size` bytes.
  void save(std::span<const std::byte> info) {
    Slot& slot = slots_[++newest_ % slot_count];
    std::memcpy(slot.bytes, info.data(), info.size());
    slot.callback = nullptr;
  }

  void attach_to_newest(HcommGetOpInfoCallback callback) { slots_[newest_ % slot_count].callback = callback; }

  /// False if that save has been overwritten or got no callback. `text` is not empty, and is always terminated.
  bool describe(Number number, std::span<char> text) const {
    text.front() = '\0';
    const Slot& slot = slots_[number % slot_count];
    if (number == 0 || newest_ - number >= slot_count || slot.callback == nullptr) return false;
    slot.callback(slot.bytes, text.data(), text.size());
    text.back() = '\0';
    return true;
  }

 private:
  struct Slot {
    alignas(std::max_align_t) std::byte bytes[max_size];
    HcommGetOpInfoCallback callback;
  };

  std::unique_ptr<Slot[]> slots_ = std::make_unique<Slot[]>(slot_count);
  Number newest_ = 0;
};

}  // namespace hccl_diag::device
