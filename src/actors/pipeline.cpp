#include "actors/pipeline.hpp"

#include <deque>

#include "actors/collector.hpp"
#include "actors/runtime/loops.hpp"
#include "actors/sampler.hpp"

namespace hccl_diag::actors {

/// The threads, mailboxes and batches. Each actor's state lives in its own coroutine.
struct Pipeline::Wiring {
  explicit Wiring(const PipelineOptions& options)
      : batch_pools(options.intake.collectors),
        reporter_inbox(reporter_capacity),
        requests(reporter_inbox),
        collector_threads(threads_for(options, "hccl-diag-coll", options.collector_threads)),
        tracker_threads(threads_for(options, "hccl-diag-track", options.tracker_threads)),
        reporter_threads(threads_for(options, "hccl-diag-rep", options.reporter_threads)) {
    while (tracker_inboxes.size() < device_count) tracker_inboxes.emplace_back(room_for_batches);
  }

  asio::io_context& threads_for(const PipelineOptions& options, const char* name, std::size_t own_threads) {
    if (own_threads != 0) return stage_pools.emplace_back(name, own_threads).context();
    if (!shared_pool) shared_pool.emplace("hccl-diag", options.pool_threads);
    return shared_pool->context();
  }

  Collector make_collector() {
    std::vector<TrackerHandle> trackers(tracker_inboxes.begin(), tracker_inboxes.end());
    return {std::move(trackers), ReporterHandle(reporter_inbox)};
  }

  std::deque<runtime::BatchPool<Batch>> batch_pools;
  std::deque<runtime::Mailbox<TrackerMessage>> tracker_inboxes;
  runtime::Mailbox<ReporterMessage> reporter_inbox;
  ReporterHandle requests;
  runtime::Mailbox<SamplerMessage> sampler_inbox{sampler_capacity};
  std::optional<SamplerHandle> sampler;  ///< It is set once the sampler runs.

  std::optional<runtime::ThreadPool> shared_pool;
  std::deque<runtime::ThreadPool> stage_pools;
  asio::io_context& collector_threads;
  asio::io_context& tracker_threads;
  asio::io_context& reporter_threads;
};

Pipeline::Pipeline(const PipelineOptions& options, LossCounters& loss)
    : intake_(options.intake), table_(options.switch_table), loss_(loss), wiring_(std::make_unique<Wiring>(options)) {}

Pipeline::~Pipeline() = default;

Pipeline& Pipeline::start(const PipelineOptions& options, LossCounters& loss) {
  Pipeline& pipeline = *new Pipeline(options, loss);
  Wiring& wiring = *pipeline.wiring_;
  runtime::spawn(wiring.reporter_threads,
                 runtime::run_actor(Reporter(pipeline.intake_, pipeline.status_, loss), wiring.reporter_inbox));
  for (runtime::Mailbox<TrackerMessage>& inbox : wiring.tracker_inboxes) {
    PositionTracker tracker(options.switch_table, ReporterHandle(wiring.reporter_inbox));
    runtime::spawn(wiring.tracker_threads, runtime::run_actor(std::move(tracker), inbox));
  }
  for (std::size_t index = 0; index < wiring.batch_pools.size(); ++index) {
    runtime::spawn(wiring.collector_threads,
                   runtime::run_collector(runtime::Sweeper(pipeline.intake_, index), wiring.batch_pools[index],
                                          wiring.make_collector()));
  }
  return pipeline;
}

std::size_t Pipeline::thread_count() const {
  std::size_t count = wiring_->shared_pool ? wiring_->shared_pool->size() : 0;
  for (const runtime::ThreadPool& pool : wiring_->stage_pools) count += pool.size();
  return count;
}

std::chrono::nanoseconds Pipeline::cpu_time() const {
  std::chrono::nanoseconds total = wiring_->shared_pool ? wiring_->shared_pool->cpu_time() : std::chrono::nanoseconds();
  for (runtime::ThreadPool& pool : wiring_->stage_pools) total += pool.cpu_time();
  return total;
}

bool Pipeline::attach(std::unique_ptr<Backend> backend) { return request(AttachBackend{std::move(backend)}); }

bool Pipeline::start_sampling(counters::ThreadSet threads) {
  Sampler sampler(std::move(threads), ReporterHandle(wiring_->reporter_inbox));
  runtime::spawn(wiring_->reporter_threads, runtime::run_actor(std::move(sampler), wiring_->sampler_inbox));
  wiring_->sampler.emplace(wiring_->sampler_inbox);
  return attach(std::make_unique<ThreadSpotter>(SamplerHandle(wiring_->sampler_inbox)));
}

bool Pipeline::flush() {
  if (intake_.flush()) return true;
  const std::uint64_t reported = status_.slots_reported;
  const std::uint64_t posted = runtime::Lane::total_posted(intake_);
  std::uint64_t counted = counted_through_;
  while (counted < posted && !counted_through_.compare_exchange_weak(counted, posted)) {
  }
  loss_.abandoned_messages += posted - std::min(posted, std::max(counted, reported));
  return false;
}

bool Pipeline::start_profiling(std::uint64_t mask) {
  const std::uint8_t groups = groups_of(mask, table_);
  const Switches switches = switches_.update([&](Switches now) { return now.started(groups); });
  const bool flushed = await_earlier_calls();
  return request(ProfilerStart{mask, groups, switches.epoch}) && flushed;
}

bool Pipeline::stop_profiling() {
  switches_.update([](Switches now) { return now.stopped(); });
  // A START that gave up may still be in the reporter's mailbox, with records waiting for it.
  return await_earlier_calls() && await_reporter();
}

bool Pipeline::finish(const Exit& exit) {
  const bool flushed = flush();
  if (flushed) await_last_sample();
  return request(exit) && flushed;
}

// A caller reads the switches while it holds its lane. So once each lane has been seen free, every call that saw the
// old value is in a lane, where the flush finds it.
bool Pipeline::await_earlier_calls() {
  const bool callers_through = runtime::Lane::await_callers(intake_);
  return flush() && callers_through;
}

bool Pipeline::request(ReporterMessage message) {
  return wiring_->requests.try_send(std::move(message), room_for_batches) && await_reporter();
}

bool Pipeline::await_reporter() {
  const std::uint64_t number = ++requests_;
  return wiring_->requests.try_send(Acknowledge{number}, room_for_batches) &&
         intake_.await([&] { return status_.acknowledged >= number; });
}

void Pipeline::await_last_sample() {
  if (!wiring_->sampler) return;
  const std::uint64_t number = ++requests_;
  if (wiring_->sampler->try_send(Acknowledge{number})) intake_.await([&] { return status_.acknowledged >= number; });
}

}  // namespace hccl_diag::actors
