#include "serving/analysis/requests.hpp"

#include <algorithm>
#include <utility>

#include "serving/analysis/scheduler_state.hpp"

namespace hccl_diag::serving {
namespace {

void widen(std::optional<Interval>& range, const Interval& part) {
  range = range ? Interval{std::min(range->start, part.start), std::max(range->end, part.end)} : part;
}

/// The times that are collected for a request before its `Request` can be completed.
struct RequestTimes {
  std::optional<Interval> arrivals;
  std::optional<Interval> first_token_work;
  std::optional<Interval> completions;
  bool has_token = false;
  bool has_response = false;
  int synced_outputs = 0;
};

void note_own_event(const Event& event, Request& request, RequestTimes& times) {
  const std::string_view name = event.name;
  if (name == "CacheHitRate" && request.cache_hit_rate == nullptr) request.cache_hit_rate = event.find("hitCache");
  if (event.domain == "KVCache" || event.domain == "PullKVCache" || name == "forward") return;

  request.has_own_events = true;
  if (!request.prompt_tokens) request.prompt_tokens = event.number("recvTokenSize=");
  if (!request.reply_tokens) request.reply_tokens = event.number("replyTokenSize=");
  if (name == "httpReq") {
    if (request.arrival == nullptr) request.arrival = &event;
    widen(times.arrivals, event);
  }
  const bool responds = name == "httpRes" || name == "DecodeEnd";
  if (responds || name == "FINISHED") widen(times.completions, event);
  if (responds || name == "sendResponse" || name == "outputSync") request.last_output = event.end;
  if (name == "outputSync") ++times.synced_outputs;
}

/// The first token and the first response of each request count towards its time to first token.
void note_output(const Event& event, std::vector<RequestTimes>& times) {
  const bool is_token = event.name == "decode" || event.name == "detokenize";
  if (!is_token && event.name != "sendResponse") return;
  for (const Entry& entry : event.entries) {
    RequestTimes& of_request = times[entry.request];
    if (!std::exchange(is_token ? of_request.has_token : of_request.has_response, true)) {
      widen(of_request.first_token_work, event);
    }
  }
}

/// The forming and the running of a request's first batch count towards its time to first token.
void note_first_batches(const Batches& batches, std::vector<RequestTimes>& times) {
  std::vector<std::optional<Interval>> runs_of_list(batches.events.size());
  for (const BatchEvent& batch : batches.events) {
    if (batch.kind == BatchEvent::Kind::exec && batch.fits_role) widen(runs_of_list[batch.list], *batch.event);
  }
  for (const BatchEvent& batch : batches.events) {
    if (batch.kind != BatchEvent::Kind::schedule || !batch.fits_role) continue;
    for (const Entry& entry : batch.event->entries) {
      if (entry.iter() != 0 || entry.fields->scheduled_tokens.value_or(1) <= 0) continue;
      widen(times[entry.request].first_token_work, *batch.event);
      if (const auto& runs = runs_of_list[batch.list]) widen(times[entry.request].first_token_work, *runs);
    }
  }
}

/// A framework that records `detokenize` may prefill in chunks, so there a first batch alone does not show a token.
void complete_request(const RequestTimes& times, bool records_detokenize, Request& request) {
  if (times.synced_outputs > 0) request.reply_tokens = times.synced_outputs;
  if (!times.arrivals) return;
  const bool still_prefills = records_detokenize && !times.has_token && !request.last_output;
  if (times.first_token_work && !still_prefills) {
    request.until_first_token = times.arrivals;
    widen(request.until_first_token, *times.first_token_work);
  }
  if (times.completions && times.completions->start >= times.arrivals->start) {
    request.lifetime = times.arrivals;
    widen(request.lifetime, *times.completions);
  }
}

}  // namespace

std::optional<double> Request::total_wait() const {
  if (waits.empty()) return std::nullopt;
  double total = 0;
  for (const Interval& wait : waits) total += wait.duration();
  return total;
}

std::vector<Request> find_requests(const Recording& recording, const Batches& batches) {
  std::vector<Request> requests(recording.requests.size());
  std::vector<RequestTimes> times(requests.size());
  for (const Event& event : recording.events) {
    if (const std::optional<RequestId> id = event.sole_request()) note_own_event(event, requests[*id], times[*id]);
    note_output(event, times);
  }
  note_first_batches(batches, times);

  std::vector<std::vector<Interval>> waits = find_waits(recording);
  const bool records_detokenize = recording.any_event_named("detokenize");
  for (RequestId id = 0; id < requests.size(); ++id) {
    requests[id].id = id;
    requests[id].waits = std::move(waits[id]);
    complete_request(times[id], records_detokenize, requests[id]);
  }
  return requests;
}

}  // namespace hccl_diag::serving
