#pragma once

#include <algorithm>

#include "actors/runtime/patience.hpp"
#include "actors/runtime/wait_word.hpp"

namespace hccl_diag::runtime {

/// Polls `is_through` until another of the job's threads has left its lane. That takes nanoseconds unless the thread
/// was preempted, so this spins briefly and then sleeps. Returns false after `stall_limit` of sleep.
bool await_other_caller(auto&& is_through) {
  for (int spins = 0; spins < 200; ++spins) {
    if (is_through()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
  WaitWord never_notified;
  Duration nap = std::chrono::microseconds(20);
  for (Duration slept{}; slept < stall_limit; slept += nap) {
    never_notified.wait(0, nap);
    if (is_through()) return true;
    nap = std::min<Duration>(2 * nap, std::chrono::milliseconds(1));
  }
  return false;
}

}  // namespace hccl_diag::runtime
