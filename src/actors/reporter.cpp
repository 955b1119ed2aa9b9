#include "actors/reporter.hpp"

#include <algorithm>

#include "actors/runtime/faults.hpp"

namespace hccl_diag::actors {

bool Reporter::for_each_backend(auto&& action) {
  bool all_well = true;
  for (const std::unique_ptr<Backend>& backend : backends_) {
    all_well &= runtime::contain_faults([&] { action(*backend); });
  }
  return all_well;
}

void Reporter::on(BatchLease batch) {
  const Delivery delivery{.comm = std::static_pointer_cast<const CommInfo>(std::move(batch->source)),
                          .opened = batch->opened,
                          .closed = batch->closed,
                          .dropped_calls = batch->dropped,
                          .events = batch->events,
                          .records = batch->records};
  if (!for_each_backend([&](Backend& backend) { backend.deliver(delivery); }) || !batch->is_whole) {
    loss_.abandoned_messages += batch->slots.size();
  }
  status_.slots_reported += batch->slots.size();
  ++intake_.progress();

  // Draining one huge op should not keep its memory for the rest of the job.
  constexpr std::size_t kept_bytes = std::size_t{384} << 10;
  if (!batch->records.empty() && batch->records.front().allocated_bytes() > kept_bytes) batch->records.clear();
}

void Reporter::on(runtime::Intake::Barrier barrier) {
  for_each_backend([](Backend& backend) { backend.flush(); });
  barrier.complete();
}

void Reporter::on(ProfilerStart start) {
  for_each_backend([&](Backend& backend) { backend.start_profiling(start); });
}

void Reporter::on(const Samples& samples) {
  for_each_backend([&](Backend& backend) { backend.deliver_samples(samples); });
}

void Reporter::on(Exit exit) {
  for_each_backend([&](Backend& backend) { backend.finish(exit); });
  // Freeing them could wait for a lock of malloc that the exiting thread holds.
  finished_.swap(backends_);
}

void Reporter::on(Acknowledge acknowledge) {
  status_.acknowledged = acknowledge.request;
  intake_.announce();
}

runtime::TimePoint Reporter::tick(runtime::TimePoint now) {
  runtime::TimePoint next = runtime::never;
  for_each_backend([&](Backend& backend) { next = std::min(next, backend.tick(now)); });
  return next;
}

}  // namespace hccl_diag::actors
