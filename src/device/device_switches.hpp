#pragma once

#include <atomic>
#include <cstdint>

namespace hccl_diag::device {

/// What the profiler wants. Its callback may come on any thread; all else is for the kernel's thread.
class Switches {
 public:
  static constexpr std::uint64_t ops = 0x8;     ///< Ops, and the edges of kernels.
  static constexpr std::uint64_t tasks = 0x10;  ///< Independent of `ops`.

  bool wants(std::uint64_t mask) const { return (mask_.load(std::memory_order_acquire) & mask) != 0; }
  bool is_off() const { return !wants(ops | tasks); }

  /// Turns the switches in `mask` on, and leaves the others as they are.
  void start(std::uint64_t mask) {
    restarted_.store(true, std::memory_order_relaxed);
    mask_.fetch_or(mask & (ops | tasks), std::memory_order_release);
  }
  void stop() { mask_.store(0, std::memory_order_release); }

  /// Takes what a poll found.
  void set(std::uint64_t mask) {
    if (mask_.exchange(mask, std::memory_order_release) != mask) restarted_.store(true, std::memory_order_relaxed);
  }

  /// Whether profiling has started since the last call.
  bool take_restart() { return restarted_.exchange(false, std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> mask_ = 0;
  std::atomic<bool> restarted_ = false;
};

}  // namespace hccl_diag::device
