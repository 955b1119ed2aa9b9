#pragma once

#include <array>
#include <variant>

#include "actors/reporter.hpp"
#include "counters/thread_set.hpp"

namespace hccl_diag::actors {

/// Threads that have just issued ops. Unused places are 0.
struct ActiveThreads {
  std::array<ThreadId, counters::ThreadSet::max_threads> threads{};
};

/// An Acknowledge asks for a last sample, and goes on to the reporter behind it.
using SamplerMessage = std::variant<ActiveThreads, Acknowledge>;
using SamplerHandle = runtime::Sender<SamplerMessage>;

inline constexpr std::size_t sampler_capacity = 64;

/// Reads the counters of the threads that issue ops, and sends them to the reporter. While the job is idle it sleeps:
/// the figures are totals, so the next sample covers the pause.
class Sampler {
 public:
  static constexpr std::chrono::milliseconds idle_after{200};

  Sampler(counters::ThreadSet threads, ReporterHandle reporter)
      : threads_(std::move(threads)), reporter_(std::move(reporter)) {}

  void on(ActiveThreads active);
  void on(Acknowledge acknowledge);
  runtime::TimePoint tick(runtime::TimePoint now);

 private:
  void sample();

  counters::ThreadSet threads_;
  ReporterHandle reporter_;
  bool heard_of_ops_ = false;
  runtime::TimePoint idle_from_ = runtime::TimePoint::min();
  runtime::TimePoint due_ = runtime::TimePoint::min();
};

/// Tells the sampler which threads are active. It learns that from the ops on their way to the backends, so that
/// callers do nothing for it.
class ThreadSpotter final : public Backend {
 public:
  explicit ThreadSpotter(SamplerHandle sampler) : sampler_(std::move(sampler)) {}

  void deliver(const Delivery& delivery) override;
  void flush() override;
  TimePoint tick(TimePoint now) override;

 private:
  void note(ThreadId thread);

  SamplerHandle sampler_;
  ActiveThreads active_;
};

}  // namespace hccl_diag::actors
