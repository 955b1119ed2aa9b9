#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "actors/pipeline_options.hpp"
#include "actors/reporter.hpp"
#include "actors/switch_word.hpp"
#include "counters/thread_set.hpp"

namespace hccl_diag::actors {

/// The running actors, as the job's threads see them:
///
///   lanes -> collectors -> a position tracker per device -> reporter -> backends
///
/// It is never destroyed, because callers may still be running at exit. Any thread may flush; the other requests must
/// not overlap. Each returns false if it gave up after 2 s without progress, and counts what was still on its way.
class Pipeline {
 public:
  /// Throws if it can get no thread.
  static Pipeline& start(const PipelineOptions& options, LossCounters& loss);

  runtime::Intake& intake() { return intake_; }
  SwitchWord& switches() { return switches_; }
  std::size_t thread_count() const;
  std::chrono::nanoseconds cpu_time() const;

  /// The backend gets the communicators that are opened afterwards.
  bool attach(std::unique_ptr<Backend> backend);

  /// Adds the sampler, whose samples go to the backends. Call it at most once.
  bool start_sampling(counters::ThreadSet threads);

  bool flush();

  /// Returns when all earlier calls have been dealt with and the backends have replayed them.
  bool start_profiling(std::uint64_t mask);

  /// Returns when every call that saw a switch on has been reported.
  bool stop_profiling();

  /// Flushes, and ends the backends.
  bool finish(const Exit& exit);

 private:
  struct Wiring;

  Pipeline(const PipelineOptions& options, LossCounters& loss);
  ~Pipeline();

  bool await_earlier_calls();
  bool request(ReporterMessage message);
  bool await_reporter();
  void await_last_sample();

  SwitchWord switches_;
  runtime::Intake intake_;
  SwitchTable table_;
  LossCounters& loss_;
  ReporterStatus status_;
  std::atomic<std::uint64_t> counted_through_ = 0;  ///< Slots up to here are reported, or counted as abandoned.
  std::uint64_t requests_ = 0;
  std::unique_ptr<Wiring> wiring_;
};

}  // namespace hccl_diag::actors
