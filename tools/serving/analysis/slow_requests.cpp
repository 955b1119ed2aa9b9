#include <algorithm>
#include <map>
#include <set>

#include "serving/analysis/requests.hpp"

namespace hccl_diag::serving {
namespace {

struct Activity : Interval {
  Stage stage = Stage::queued;
};

using Activities = std::map<RequestId, std::vector<Activity>>;

/// Returns when each batch ended, by batch id. Only events on the scheduler's host count, since clocks may differ.
std::vector<double> batch_ends(const Recording& recording, const Batches& batches) {
  std::vector<double> ends(batches.events.size() + 1);
  for (const BatchEvent& batch : batches.events) {
    if (batch.formed_by == nullptr ||
        recording.processes[batch.formed_by->process].host == recording.processes[batch.event->process].host) {
      double& end = ends[static_cast<std::size_t>(batch.batch_id)];
      end = std::max(end, batch.event->end);
    }
  }
  return ends;
}

void add_batches(const Recording& recording, const Batches& batches, Activities& activities) {
  const std::vector<double> ends = batch_ends(recording, batches);
  std::set<RequestId> batched;
  for (const BatchEvent& batch : batches.events) {
    if (batch.kind != BatchEvent::Kind::schedule || !batch.fits_role) continue;
    const Interval whole{batch.event->start, ends[static_cast<std::size_t>(batch.batch_id)]};
    for (const Entry& entry : batch.event->entries) {
      const auto found = activities.find(entry.request);
      if (found == activities.end()) continue;
      const Phase phase = entry.phase() != Phase::unknown ? entry.phase() : batch.event->stated_phase();
      // Where nothing tells the phase, a request's first batch is its prefill.
      const bool is_first = batched.insert(entry.request).second;
      const bool is_prefill = phase == Phase::unknown ? is_first : phase == Phase::prefill;
      found->second.push_back({whole, is_prefill ? Stage::prefill : Stage::decode});
    }
  }
}

void add_transfers(const Recording& recording, Activities& activities) {
  for (const Event& event : recording.events) {
    if (event.name != "PullKVCache") continue;
    for (const Entry& entry : event.entries) {
      const auto found = activities.find(entry.request);
      if (found != activities.end()) found->second.push_back({{event.start, event.end}, Stage::kv_transfer});
    }
  }
}

/// Time in which two activities overlap counts towards the one that began first.
void divide_lifetime(const Interval& lifetime, std::vector<Activity> activities, SlowRequest& slow) {
  std::ranges::sort(activities, {}, &Activity::start);
  double now = lifetime.start;
  const auto spend_until = [&](double time, Stage stage) {
    const double until = std::max(now, std::min(time, lifetime.end));
    slow.by_stage[static_cast<std::size_t>(stage)] += until - now;
    now = until;
  };
  for (const Activity& activity : activities) {
    spend_until(activity.start, &activity == activities.data() ? Stage::front_end : Stage::between_batches);
    spend_until(activity.end, activity.stage);
  }
  spend_until(lifetime.end, activities.empty() ? Stage::front_end : Stage::response);
}

}  // namespace

std::vector<SlowRequest> find_slowest_requests(const Recording& recording, const Batches& batches,
                                               const std::vector<Request>& requests, std::size_t count) {
  std::vector<SlowRequest> slowest;
  for (const Request& request : requests) {
    if (request.lifetime) slowest.push_back({.request = &request, .lifetime = request.lifetime->duration()});
  }
  std::ranges::stable_sort(slowest, std::greater{}, &SlowRequest::lifetime);
  slowest.resize(std::min(count, slowest.size()));

  Activities activities;
  for (const SlowRequest& slow : slowest) {
    std::vector<Activity>& of_request = activities[slow.request->id];
    for (const Interval& wait : slow.request->waits) of_request.push_back({wait, Stage::queued});
  }
  add_batches(recording, batches, activities);
  add_transfers(recording, activities);
  for (SlowRequest& slow : slowest) {
    divide_lifetime(slow.request->lifetime.value_or(Interval{}), std::move(activities[slow.request->id]), slow);
  }
  return slowest;
}

}  // namespace hccl_diag::serving
