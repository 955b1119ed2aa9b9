#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "counters/perf_source.hpp"
#include "counters/settings.hpp"
#include "counters/thread_source.hpp"

namespace hccl_diag::counters {

/// The threads that are being sampled, with their sources.
class ThreadSet {
 public:
  /// Each costs three file descriptors, and one more for each event.
  static constexpr std::size_t max_threads = 8;

  ThreadSet(Settings settings, NameTable& names, std::function<Time()> clock)
      : settings_(std::move(settings)), names_(&names), clock_(std::move(clock)) {}

  /// Says that `thread` has just issued an op. In a full set it replaces a thread that has long been quiet, if any has.
  void note_active(ThreadId thread);

  /// Reads every thread, and forgets those that have ended.
  Samples sample();

  std::chrono::milliseconds period() const { return settings_.period; }
  bool empty() const { return threads_.empty(); }

 private:
  struct Thread {
    ThreadId id = 0;
    ThreadSource figures;
    std::unique_ptr<PerfSource> perf;
    std::uint64_t samples = 0;
    std::uint64_t quiet_samples = 0;
  };

  bool sample(Thread& thread, Samples& samples);

  Settings settings_;
  NameTable* names_;
  std::function<Time()> clock_;
  std::vector<Thread> threads_;
};

}  // namespace hccl_diag::counters
