#include <fmt/format.h>

#include <algorithm>

#include "io/output/human.hpp"
#include "io/output/json_writer.hpp"
#include "io/output/utf8.hpp"
#include "serving/analysis/analysis.hpp"
#include "serving/present/report.hpp"

namespace hccl_diag::serving {
namespace {

constexpr std::size_t slowest_in_terminal = 5;
constexpr std::size_t widest_request_id = 48;

Cell milliseconds_cell(double milliseconds) { return Cell::duration(milliseconds * 1e6); }

void add_duration_row(Table& table, std::string_view name, const Distribution& milliseconds) {
  if (milliseconds.count == 0) return;
  table.add_row({name, milliseconds_cell(milliseconds.p50), milliseconds_cell(milliseconds.p90),
                 milliseconds_cell(milliseconds.p99), milliseconds_cell(milliseconds.mean),
                 milliseconds_cell(milliseconds.max), Cell::count(milliseconds.count)});
}

Table distribution_table(std::string subject) {
  return Table({std::move(subject), "p50", "p90", "p99", "mean", "max", "count"});
}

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

Table latency_table(const Summary& summary) {
  Table table = distribution_table("Requests");
  add_duration_row(table, "Time to first token (TTFT)", summary.time_to_first_token);
  add_duration_row(table, "Time per output token (TPOT)", summary.time_per_output_token);
  add_duration_row(table, "Queue wait", summary.queue_wait);
  add_duration_row(table, "End to end", summary.end_to_end);
  if (const Distribution& rates = summary.tokens_per_second; rates.count != 0) {
    table.add_row({"Throughput (output tokens/s)", Cell::decimal(rates.p50, 1), Cell::decimal(rates.p90, 1),
                   Cell::decimal(rates.p99, 1), Cell::decimal(rates.mean, 1), Cell::decimal(rates.max, 1),
                   Cell::count(rates.count)});
  }
  return table;
}

Table span_table(const Summary& summary) {
  Table table = distribution_table("Spans");
  for (const auto& [name, milliseconds] : summary.spans) add_duration_row(table, name, milliseconds);
  add_duration_row(table, "Collectives in a forward", summary.forward_communication);
  add_duration_row(table, "Gap between forwards", summary.forward_gaps);
  return table;
}

Table slowest_request_table(const Analysis& analysis, const Summary& summary, std::size_t count) {
  const std::span slowest = std::span(summary.slowest).first(std::min(count, summary.slowest.size()));
  std::vector<std::size_t> stages;
  std::vector<std::string> headings = {"Slowest requests", "total", "tokens in", "out"};
  for (std::size_t stage = 0; stage < stage_names.size(); ++stage) {
    if (std::ranges::none_of(slowest, [&](const SlowRequest& slow) { return slow.by_stage[stage] > 0; })) continue;
    stages.push_back(stage);
    headings.emplace_back(stage_names[stage]);
  }

  const auto tokens_cell = [](std::optional<double> tokens) {
    return tokens ? Cell(saturated_integer(*tokens)) : Cell("-");
  };
  Table table(std::move(headings));
  for (const SlowRequest& slow : slowest) {
    std::vector<Cell> row = {shortened(analysis.recording.requests[slow.request->id].text, widest_request_id),
                             milliseconds_cell(slow.lifetime / 1000), tokens_cell(slow.request->prompt_tokens),
                             tokens_cell(slow.request->reply_tokens)};
    for (const std::size_t stage : stages) row.push_back(milliseconds_cell(slow.by_stage[stage] / 1000));
    table.add_row(std::move(row));
  }
  return table;
}

Table unfinished_request_table(const Analysis& analysis, std::size_t count) {
  Table table({"Unfinished requests", "age at the end", "last event", "silent for"});
  for (const UnfinishedRequest& open : find_unfinished_requests(analysis)) {
    if (table.rows().size() == count) break;
    table.add_row({shortened(analysis.recording.requests[open.request->id].text, widest_request_id),
                   milliseconds_cell(open.age / 1000), open.last_event->name, milliseconds_cell(open.silence / 1000)});
  }
  return table;
}

std::vector<std::string> caveats(const Analysis& analysis, const Summary& summary) {
  std::vector<std::string> notes;
  if (summary.lost_events > 0) {
    notes.push_back(fmt::format("The recorder lost {}, so the figures are incomplete.",
                                counted(static_cast<std::uint64_t>(summary.lost_events), "event")));
  }
  if (const std::vector<UnfinishedRequest> open = find_unfinished_requests(analysis); !open.empty()) {
    notes.push_back(
        fmt::format("{} had not finished when the recording ends, the oldest after {}. End-to-end times and the "
                    "slowest requests count finished ones only.",
                    counted(open.size(), "request"), format_duration(open.front().age * 1000)));
  }
  if (analysis.communication.counts_launches()) {
    notes.emplace_back("Collectives are timed until their launch returned, not until they completed on the device.");
  }
  return notes;
}

void write_summary_text(const Analysis& analysis, const Summary& summary, Sink& out) {
  const Recording& recording = analysis.recording;
  if (recording.events.empty()) return;
  const double end = std::ranges::max(recording.events, {}, &Event::end).end;
  out.write(fmt::format("{} from {} over {}", counted(recording.events.size(), "event"),
                        counted(recording.processes.size(), "process", "processes"),
                        format_duration((end - recording.events.front().start) * 1000)));
  if (summary.request_count != 0) {
    out.write(fmt::format("; {}, {} finished", counted(summary.request_count, "request"),
                          format_count(summary.finished_count)));
  }
  out.put('\n');
  for (const Table& table :
       {latency_table(summary), span_table(summary), slowest_request_table(analysis, summary, slowest_in_terminal),
        unfinished_request_table(analysis, slowest_in_terminal)}) {
    if (!table.empty()) out.write("\n" + table.text());
  }
  for (const std::string& note : caveats(analysis, summary)) out.write("\n" + note + "\n");
  out.put('\n');
}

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
