#include "serving/analysis/unfinished_requests.hpp"

#include <algorithm>
#include <functional>

namespace hccl_diag::serving {

std::vector<UnfinishedRequest> find_unfinished_requests(const Analysis& analysis) {
  const std::vector<Event>& events = analysis.recording.events;
  if (events.empty()) return {};
  const double end = std::ranges::max(events, {}, &Event::end).end;
  std::vector<const Event*> last_events(analysis.requests.size());
  for (const Event& event : events) {
    for (const Entry& entry : event.entries) last_events[entry.request] = &event;
  }
  std::vector<UnfinishedRequest> unfinished;
  for (const Request& request : analysis.requests) {
    if (request.arrival == nullptr || request.lifetime) continue;
    const Event* last = last_events[request.id];
    unfinished.push_back({&request, last, end - request.arrival->start, end - last->end});
  }
  std::ranges::stable_sort(unfinished, std::greater{}, &UnfinishedRequest::age);
  return unfinished;
}

}  // namespace hccl_diag::serving
