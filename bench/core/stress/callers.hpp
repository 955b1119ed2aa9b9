#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <random>
#include <string>

#include "bench/core/stress/history.hpp"
#include "hccl_diag/api.h"

namespace hccl_diag::bench::stress {

/// The job: communicators on all 65 devices that any thread may call, destroy and replace, and a profiler that is
/// switched on and off.
class Callers {
 public:
  Callers();

  /// Any thread may call these two.
  void make_some_calls(std::mt19937_64& random);
  std::uint64_t calls_made() const { return calls_made_; }

  /// Starts or stops the profiler. One thread may call it.
  void flip_switches(void (*before_start)(), void (*after_stop)());

  /// The rest are for when the threads have ended.
  void destroy_all();
  std::deque<History>& histories() { return histories_; }

 private:
  struct Seat {
    std::mutex mutex;  ///< Held for one call at a time, so that the history has the lane's order.
    HcclComm handle = nullptr;
    History* history = nullptr;
    std::uint64_t index = 0;
    std::string name;
    std::uint32_t tasks_left = 0;
    bool op_is_open = false;
  };

  void create(Seat& seat);
  void destroy(Seat& seat);
  void make_next_call(Seat& seat, std::mt19937_64& random);
  void log_call(Seat& seat, CallKind kind, auto&& call);

  std::array<Seat, 80> seats_;
  std::mutex histories_mutex_;
  std::deque<History> histories_;
  std::atomic<std::uint64_t> calls_made_ = 0;
  std::atomic<std::uint64_t> phase_ = 0;  ///< Modulo 4: off, starting, on, stopping.
};

}  // namespace hccl_diag::bench::stress
