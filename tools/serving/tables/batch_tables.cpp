#include <fmt/format.h>

#include <algorithm>

#include "io/output/numbers.hpp"
#include "serving/analysis/batches.hpp"
#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

/// The state of the KV cache that goes with each row.
class BatchKvStates {
 public:
  explicit BatchKvStates(const Analysis& analysis) : of_source_(analysis.recording.sources.size()) {
    for (const KvChange& change : analysis.kv_history.changes) {
      if (change.event->name != "KVCacheStatus") continue;
      of_source_[change.event->source].push_back(&change);
      of_other_rows_ = {0, 0, 0, 0, 0, 0};
    }
  }

  KvState of(const BatchEvent& batch) const {
    if (batch.kind != BatchEvent::Kind::schedule) return of_other_rows_;
    const std::vector<const KvChange*>& changes = of_source_[batch.event->source];
    if (changes.empty()) return {};
    const auto next = std::ranges::lower_bound(changes, batch.event->start, {},
                                               [](const KvChange* change) { return change->event->start; });
    return (next == changes.end() ? changes.back() : *next)->state;
  }

 private:
  std::vector<std::vector<const KvChange*>> of_source_;
  KvState of_other_rows_;
};

/// Consecutive rows mostly list the same requests, and the lists are most of the table.
class RequestListText {
 public:
  explicit RequestListText(const Recording& recording) : recording_(recording) {}

  Field of(const BatchEvent& batch) {
    const Event& event = *batch.event;
    if (!event.has_list)
      return event.entries.empty() ? Field() : Field(recording_.requests[event.entries[0].request].text);
    if (list_ != batch.list) {
      list_ = batch.list;
      json_.clear();
      text_.clear();
      recording_.append_requests_json(event, json_);
      append_python_notation(json_, text_);
    }
    return text_;
  }

 private:
  const Recording& recording_;
  std::optional<std::uint32_t> list_;
  std::string json_;
  std::string text_;
};

std::vector<Column> batch_columns(bool with_drafts) {
  using enum ColumnType;
  std::vector<Column> columns = {
      {"name"},       {"res_list"}, {"start_datetime"},     {"end_datetime"}, {"during_time(ms)", real, "during_time"},
      {"batch_type"}, {"prof_id"},  {"batch_size", integer}};
  append_all(columns, kv_columns());
  for (const char* count : {"prefill_batch_size", "decode_batch_size", "prefill_scheduled_tokens",
                            "decode_scheduled_tokens", "total_scheduled_tokens"}) {
    columns.push_back({count, integer});
  }
  columns.push_back({"dp_rank"});
  if (with_drafts) append_all(columns, {Column{"accepted_ratio", real}, Column{"accepted_ratio_per_pos"}});
  append_all(columns, {Column{"start_time(ms)", real}, Column{"end_time(ms)", real}, Column{"start_time"},
                       Column{"end_time"}, Column{"total_batch_size", integer}});
  return columns;
}

std::vector<View> batch_views(std::string_view schedule_name) {
  const auto curve = [&](std::string_view columns) {
    return fmt::format(
        "SELECT ROW_NUMBER() OVER (ORDER BY rowid) - 1 AS batch_id, {} FROM batch WHERE name = '{}' ORDER BY 1",
        columns, schedule_name);
  };
  return {{"batch_info", "How each batch was formed and run", "每个批次的组批与执行明细"},
          {"Batch_Size_curve", "Requests in each batch", "每个批次包含的请求数",
           curve("total_batch_size, prefill_batch_size, decode_batch_size")},
          {"Batch_Token_curve", "Tokens scheduled in each batch", "每个批次调度的 token 数",
           curve("total_scheduled_tokens, prefill_scheduled_tokens, decode_scheduled_tokens")}};
}

Field ratio_field(std::optional<double> ratio) { return ratio ? round_to(*ratio, 4) : Field(); }

std::string ratios_by_position_text(const Draft& draft) {
  std::string text;
  for (const double ratio : draft.accepted_ratio_by_position()) {
    text += (text.empty() ? "[" : ", ") + number_text(round_to(ratio, 4));
  }
  return text.empty() ? text : text + "]";
}

void write_batch_table(const Analysis& analysis, const std::vector<Draft>& drafts, const TableOutput& output) {
  const Recording& recording = analysis.recording;
  TableWriter table(output, "batch", batch_columns(!drafts.empty()));
  const BatchKvStates kv_states(analysis);
  RequestListText request_lists(recording);
  auto next_draft = drafts.begin();
  std::vector<Field> row;
  for (const BatchEvent& batch : analysis.batches.events) {
    const Event& event = *batch.event;
    const Draft* draft = batch.kind == BatchEvent::Kind::draft ? &*next_draft++ : nullptr;
    if (draft == nullptr && batch.kind != BatchEvent::Kind::exec && event.name != analysis.batches.schedule_name)
      continue;

    const DateTime start = output.zone.at(event.wall_time.start);
    const DateTime end = output.zone.at(event.wall_time.end);
    const BatchSizes sizes = batch.sizes();
    const BatchSizes counts = draft != nullptr && draft->previous_run != nullptr ? draft->previous_run->sizes() : sizes;
    const std::string by_position = draft != nullptr ? ratios_by_position_text(*draft) : "";
    row = {event.name,
           request_lists.of(batch),
           start.to_microseconds(),
           end.to_microseconds(),
           event.duration() / 1000,
           optional_text_field(event.batch_type),
           recording.sources[event.source].prof_id,
           event.batch_size()};
    append_all(row, kv_fields(kv_states.of(batch)));
    append_all<Field>(row, {counts.prefills, counts.decodes, count_field(sizes.prefill_tokens),
                            count_field(sizes.decode_tokens), count_field(sizes.prefill_tokens + sizes.decode_tokens),
                            optional_text_field(recording.processes[event.process].dp_rank)});
    if (!drafts.empty()) {
      append_all<Field>(
          row, {draft != nullptr ? ratio_field(draft->accepted_ratio()) : Field(), optional_text_field(by_position)});
    }
    append_all<Field>(row, {event.start / 1000, event.end / 1000, start.to_microseconds(), end.to_microseconds(),
                            event.batch_size()});
    table.add(row);
  }
  table.finish(batch_views(analysis.batches.schedule_name));
}

void write_draft_table(const Recording& recording, const std::vector<Draft>& drafts, const TableOutput& output) {
  TableWriter table(output.csv_only(), "spec_decode",
                    {{"rid"},
                     {"iter"},
                     {"prof_id"},
                     {"start_datetime"},
                     {"end_datetime"},
                     {"during_time(ms)"},
                     {"spec_tokens"},
                     {"accepted_tokens"},
                     {"accepted_ratio"},
                     {"draft_model_time_ms"}});
  for (const Draft& draft : drafts) {
    const Event& event = *draft.batch->event;
    const DateTime start = output.zone.at(event.wall_time.start);
    const DateTime end = output.zone.at(event.wall_time.end);
    for (std::size_t position = 0; position < event.entries.size(); ++position) {
      const Entry& entry = event.entries[position];
      const auto& [drafted, accepted] = draft.outcomes[position];
      table.add({recording.requests[entry.request].text, entry.iter(), recording.sources[event.source].prof_id,
                 start.to_microseconds(), end.to_microseconds(), event.duration() / 1000, count_field(drafted),
                 count_field(accepted), accepted && drafted > 0 ? ratio_field(*accepted / drafted) : Field(),
                 event.duration() / 1000});
    }
  }
  table.finish();
}

}  // namespace

void write_batch_tables(const Analysis& analysis, const TableOutput& output) {
  const std::vector<Draft> drafts = find_drafts(analysis.recording, analysis.batches);
  write_batch_table(analysis, drafts, output);
  write_draft_table(analysis.recording, drafts, output);
}

}  // namespace hccl_diag::serving
