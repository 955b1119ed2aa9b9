#pragma once

#include <atomic>
#include <cstdint>

#include "actors/runtime/time.hpp"

namespace hccl_diag::runtime {

/// Lets the job's threads sleep until an actor has news. It is `std::atomic::wait` with a time limit.
/// Read `value`, test the condition, and then `wait`: a `notify` in between is not missed.
class WaitWord {
 public:
  std::uint32_t value() const { return value_; }
  void wait(std::uint32_t seen, Duration limit);

  /// Makes a system call only if someone waits.
  void notify();

 private:
  std::atomic<std::uint32_t> value_ = 0;
  std::atomic<std::uint32_t> waiters_ = 0;
};

}  // namespace hccl_diag::runtime
