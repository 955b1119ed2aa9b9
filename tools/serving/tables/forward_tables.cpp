#include <algorithm>
#include <map>

#include "serving/tables/fields.hpp"
#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

struct ForwardPass {
  const Event* event = nullptr;
  std::string_view batch_type;
  std::int64_t number = 0;      ///< It counts the passes of one file, from 1.
  const Event* next = nullptr;  ///< The next pass in the same file.
};

/// Passes that no scheduler asked for, such as warm-up runs, are left out, unless all state their own type.
std::vector<ForwardPass> scheduled_passes(const Analysis& analysis) {
  const std::vector<BatchEvent>& batches = analysis.batches.events;
  std::vector<bool> key_was_scheduled(batches.size());
  bool all_state_their_type = true;
  for (const BatchEvent& batch : batches) {
    const bool is_schedule = batch.event->name == analysis.batches.schedule_name;
    if (is_schedule) key_was_scheduled[batch.key] = true;
    if (is_schedule || batch.kind == BatchEvent::Kind::forward)
      all_state_their_type &= !batch.event->batch_type.empty();
  }

  std::vector<ForwardPass> passes;
  std::vector<std::optional<std::size_t>> last_of_source(analysis.recording.sources.size());
  for (const BatchEvent& batch : batches) {
    if (batch.kind != BatchEvent::Kind::forward || !(all_state_their_type || key_was_scheduled[batch.key])) continue;
    ForwardPass pass{.event = batch.event, .batch_type = batch.event->batch_type, .number = 1};
    if (!all_state_their_type && batch.formed_by != nullptr && !batch.formed_by->batch_type.empty()) {
      pass.batch_type = batch.formed_by->batch_type;
    }
    std::optional<std::size_t>& last = last_of_source[batch.event->source];
    if (last) {
      passes[*last].next = batch.event;
      pass.number = passes[*last].number + 1;
    }
    last = passes.size();
    passes.push_back(pass);
  }
  return passes;
}

std::vector<Column> forward_columns(bool with_communication) {
  using enum ColumnType;
  std::vector<Column> columns = {{"name"},
                                 {"relative_start_time(ms)", real, "relative_start_time"},
                                 {"start_datetime"},
                                 {"end_datetime"},
                                 {"during_time(ms)", real, "during_time"},
                                 {"bubble_time(ms)", real, "bubble_time"},
                                 {"batch_size", integer},
                                 {"batch_type"},
                                 {"forward_iter", integer},
                                 {"dp_rank"},
                                 {"prof_id"},
                                 {"hostname"},
                                 {"start_time(ms)", real, "start_time"},
                                 {"end_time(ms)", real, "end_time"},
                                 {.header = "start_time", .stored_as = "start_datetime", .is_alias = true},
                                 {.header = "end_time", .stored_as = "end_datetime", .is_alias = true}};
  if (with_communication) columns.push_back({"communication_time(ms)", real, "communication_time"});
  return columns;
}

}  // namespace

void write_forward_tables(const Analysis& analysis, const TableOutput& output) {
  const Recording& recording = analysis.recording;
  TableWriter table(output, "forward", forward_columns(analysis.communication.is_known()));
  std::map<std::string_view, double> first_start_on_host;
  std::vector<Field> row;
  for (const ForwardPass& pass : scheduled_passes(analysis)) {
    const Event& event = *pass.event;
    const Process& process = recording.processes[event.process];
    const double start_ms = event.start / 1000;
    const double end_ms = event.end / 1000;
    const double first_start_ms = first_start_on_host.try_emplace(process.host, start_ms).first->second;
    const DateTime start = output.zone.at(event.wall_time.start);
    const DateTime end = output.zone.at(event.wall_time.end);
    const std::string_view dp_rank = event.text("dp_rank");
    row = {event.name,
           round_like_numpy(start_ms - first_start_ms, 2),
           start.to_microseconds(),
           end.to_microseconds(),
           event.duration() / 1000,
           pass.next != nullptr ? round_like_numpy(pass.next->start / 1000 - end_ms, 2) : Field(),
           event.batch_size(),
           optional_text_field(pass.batch_type),
           pass.number,
           optional_text_field(dp_rank.empty() ? process.dp_rank : dp_rank),
           recording.sources[event.source].prof_id,
           process.host,
           start_ms,
           end_ms,
           start.to_microseconds(),
           end.to_microseconds()};
    if (analysis.communication.is_known()) {
      const std::optional<double> time = analysis.communication.during(event);
      row.push_back(time ? *time / 1000 : Field());
    }
    table.add(row);
  }
  if (!table.finish({{"forward_info", "Each forward pass and the gap after it", "每次前向计算及其后的空泡"}})) return;

  TableWriter links(output.database_only(), "data_link", {{"source_name"}, {"target_table"}, {"target_name"}});
  links.add({"rid", "request", "http_rid"});
  links.finish();
}

}  // namespace hccl_diag::serving
