#include "serving/analysis/analysis.hpp"

#include <algorithm>
#include <functional>

namespace hccl_diag::serving {
namespace {

constexpr std::size_t slowest_request_count = 10;

std::vector<NamedDistribution> describe_spans(const Recording& recording,
                                              const std::vector<std::string>& further_names) {
  std::vector<NamedDistribution> spans;
  for (const std::string_view name : span_names_with(further_names)) {
    std::vector<double> durations;
    for (const Event& event : recording.events) {
      if (event.name == name) durations.push_back(event.duration() / 1000);
    }
    if (!durations.empty()) spans.push_back({std::string(name), describe(std::move(durations))});
  }
  return spans;
}

Distribution describe_forward_gaps(const Analysis& analysis) {
  std::vector<const Event*> previous_of_source(analysis.recording.sources.size());
  std::vector<double> gaps;
  for (const BatchEvent& batch : analysis.batches.events) {
    if (batch.kind != BatchEvent::Kind::forward) continue;
    const Event*& previous = previous_of_source[batch.event->source];
    if (previous != nullptr) gaps.push_back((batch.event->start - previous->end) / 1000);
    previous = batch.event;
  }
  return describe(std::move(gaps));
}

}  // namespace

std::set<std::string_view> span_names_with(const std::vector<std::string>& further_names) {
  std::set<std::string_view> names = {"BatchSchedule", "batchFrameworkProcessing", "forward"};
  names.insert(further_names.begin(), further_names.end());
  return names;
}

std::vector<Sample> queue_wait_samples(const std::vector<Request>& requests) {
  std::vector<Sample> samples;
  for (const Request& request : requests) {
    if (const std::optional<double> wait = request.total_wait())
      samples.push_back({request.waits[0].start, *wait / 1000});
  }
  return samples;
}

std::vector<Sample> forward_communication_samples(const Analysis& analysis) {
  std::vector<Sample> samples;
  for (const BatchEvent& batch : analysis.batches.events) {
    if (batch.kind != BatchEvent::Kind::forward) continue;
    if (const auto time = analysis.communication.during(*batch.event))
      samples.push_back({batch.event->start, *time / 1000});
  }
  return samples;
}

Summary summarize(const Analysis& analysis, const std::vector<std::string>& further_span_names) {
  const Recording& recording = analysis.recording;
  const std::vector<Request>& requests = analysis.requests;
  std::vector<Sample> lifetimes = lifetime_samples(requests);
  for (Sample& lifetime : lifetimes) lifetime.value /= 1000;

  Summary summary{
      .request_count = static_cast<std::size_t>(std::ranges::count(requests, true, &Request::has_own_events)),
      .finished_count = lifetimes.size(),
      .time_to_first_token = describe_samples(first_token_samples(requests)),
      .time_per_output_token = describe_samples(time_per_token_samples(requests)),
      .queue_wait = describe_samples(queue_wait_samples(requests)),
      .end_to_end = describe_samples(lifetimes),
      .throughput = find_throughput(recording, requests),
      .spans = describe_spans(recording, further_span_names),
      .forward_gaps = describe_forward_gaps(analysis),
      .forward_communication = describe_samples(forward_communication_samples(analysis)),
      .slowest = find_slowest_requests(recording, analysis.batches, requests, slowest_request_count)};
  summary.tokens_per_second = describe_samples(summary.throughput.rates);
  for (const Source& source : recording.sources) summary.lost_events += source.lost_events;
  return summary;
}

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
