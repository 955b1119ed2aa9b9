#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace hccl_diag::mpi {

/// Tells a thread that waits by polling from one that polls between pieces of work. It waits if it spins or sleeps
/// between its polls. Its CPU time, which is costly to read, is asked for only after a pause.
class PollPace {
 public:
  using Duration = std::chrono::nanoseconds;
  enum class State : std::uint8_t { undecided, waiting, working };

  /// A thread that has not polled for this long has turned to something else.
  static constexpr Duration longest_pause = std::chrono::milliseconds(1500);

  /// Call for each poll that finds nothing. Neither clock is ever 0.
  template <class CpuClock>
  State after_failed_poll(Duration now, CpuClock cpu_time) {
    const Duration pause = now - last_poll_;
    const bool is_first = last_poll_ == Duration{};
    last_poll_ = now;
    if (!is_first && pause < shortest_work) {
      spun_ += pause;
    } else if (is_first || has_worked(pause, cpu_time())) {
      idle_since_ = now;
      return is_first ? State::undecided : State::working;
    }
    if (now - idle_since_ < shortest_wait) return State::undecided;
    if (cpu_ == Duration{}) has_worked({}, cpu_time());
    return State::waiting;
  }

 private:
  /// A poll itself, or a sleep, may use this much.
  static constexpr Duration shortest_work = std::chrono::microseconds(20);
  /// Recording a shorter one would cost more than it tells.
  static constexpr Duration shortest_wait = std::chrono::microseconds(50);
  /// This much is work even in a long pause, in which the thread may have lacked a core.
  static constexpr Duration certain_work = std::chrono::milliseconds(1);

  bool has_worked(Duration pause, Duration cpu) {
    const bool is_known = cpu_ != Duration{};
    const Duration used = cpu - cpu_ - spun_;
    cpu_ = cpu;
    spun_ = {};
    return !is_known || pause > longest_pause || used > std::clamp(pause / 2, shortest_work, certain_work);
  }

  Duration last_poll_{};
  Duration idle_since_{};
  Duration cpu_{};   ///< The last reading, or 0.
  Duration spun_{};  ///< The short pauses since then.
};

}  // namespace hccl_diag::mpi
