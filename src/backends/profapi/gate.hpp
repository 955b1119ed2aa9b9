#pragma once

#include <atomic>
#include <cstdint>

namespace hccl_diag::profapi {

/// Keeps late records from libprofapi, which frees its buffers right after STOP. A STOP that has given up waiting
/// closes the gate from its own thread; the backend looks at it before every call.
class Gate {
 public:
  bool admits(std::uint64_t epoch) const { return epoch >= first_open_epoch_.load(std::memory_order_relaxed); }

  void close_through(std::uint32_t epoch) {
    std::uint64_t first = first_open_epoch_;
    while (first <= epoch && !first_open_epoch_.compare_exchange_weak(first, std::uint64_t{epoch} + 1)) {
    }
  }
  void close_for_ever() { close_through(UINT32_MAX); }

 private:
  std::atomic<std::uint64_t> first_open_epoch_ = 0;
};

}  // namespace hccl_diag::profapi
