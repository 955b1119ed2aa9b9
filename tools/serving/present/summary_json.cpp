#include "io/output/json_writer.hpp"
#include "serving/analysis/unfinished_requests.hpp"
#include "serving/present/summary_tables.hpp"

namespace hccl_diag::serving {
namespace {

void write_distribution(JsonWriter& json, std::string_view key, const Distribution& values) {
  json.key(key);
  if (values.count == 0) {
    json.null();
    return;
  }
  json.begin_object().member("count", values.count).member("min", values.min).member("mean", values.mean);
  json.member("p50", values.p50).member("p90", values.p90).member("p99", values.p99).member("max", values.max);
  json.end_object();
}

void write_slow_request(JsonWriter& json, const Recording& recording, const SlowRequest& slow) {
  constexpr std::array<std::string_view, stage_names.size()> keys = {
      "front_end", "queued", "prefill", "kv_transfer", "decode", "between_batches", "response"};
  json.begin_object().member("id", recording.requests[slow.request->id].text).member("total_ms", slow.lifetime / 1000);
  json.begin_object("stages_ms");
  for (std::size_t stage = 0; stage < keys.size(); ++stage) json.member(keys[stage], slow.by_stage[stage] / 1000);
  json.end_object().end_object();
}

}  // namespace

void write_summary_json(const Analysis& analysis, const Summary& summary, Sink& out) {
  JsonWriter json(out, JsonStyle::indented);
  json.begin_object().member("events", analysis.recording.events.size()).member("lost_events", summary.lost_events);
  json.member("requests", summary.request_count).member("finished_requests", summary.finished_count);
  write_distribution(json, "ttft_ms", summary.time_to_first_token);
  write_distribution(json, "tpot_ms", summary.time_per_output_token);
  write_distribution(json, "queue_wait_ms", summary.queue_wait);
  write_distribution(json, "end_to_end_ms", summary.end_to_end);
  write_distribution(json, "output_tokens_per_second", summary.tokens_per_second);
  write_distribution(json, "forward_gap_ms", summary.forward_gaps);
  write_distribution(json, "forward_communication_ms", summary.forward_communication);
  json.begin_object("spans_ms");
  for (const auto& [name, milliseconds] : summary.spans) write_distribution(json, name, milliseconds);
  json.end_object().begin_array("slowest_requests");
  for (const SlowRequest& slow : summary.slowest) write_slow_request(json, analysis.recording, slow);
  json.end_array().begin_array("unfinished_requests");
  for (const UnfinishedRequest& open : find_unfinished_requests(analysis)) {
    json.begin_object().member("id", analysis.recording.requests[open.request->id].text);
    json.member("age_ms", open.age / 1000).member("last_event", open.last_event->name);
    json.member("silent_ms", open.silence / 1000).end_object();
  }
  json.end_array().end_object();
}

}  // namespace hccl_diag::serving
