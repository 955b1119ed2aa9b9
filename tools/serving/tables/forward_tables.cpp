#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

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

void write_batch_exec_table(const Analysis& analysis, const TableOutput& output) {
  struct Part {
    std::int64_t batch_id;
    const Event* first;
    double end;
  };
  std::vector<Part> parts;
  std::map<std::tuple<std::int64_t, std::uint32_t, std::string_view>, std::size_t> part_indexes;
  for (const BatchEvent& batch : analysis.batches.events) {
    if (batch.batch_id == 0 || batch.kind == BatchEvent::Kind::draft) continue;
    const Event& event = *batch.event;
    const auto [index, is_new] = part_indexes.try_emplace({batch.batch_id, event.process, event.name}, parts.size());
    if (is_new) parts.push_back({batch.batch_id, &event, event.end});
    parts[index->second].end = std::max(parts[index->second].end, event.end);
  }
  std::ranges::stable_sort(parts, {}, &Part::batch_id);

  using enum ColumnType;
  TableWriter table(output, "batch_exec",
                    {{"batch_id", integer}, {"event"}, {"pid", integer}, {"start", real}, {"end", real}});
  for (const Part& part : parts)
    table.add({part.batch_id, part.first->name, part.first->pid, part.first->start, part.end});
  table.finish();
}

/// How many KV blocks a request held, by the forward passes that it took part in.
class BlockCounts {
 public:
  explicit BlockCounts(const Analysis& analysis) : of_request_(analysis.requests.size()) {
    for (const BatchEvent& batch : analysis.batches.events) {
      const Value* blocks = batch.event->find("blocks");
      if (batch.kind != BatchEvent::Kind::forward || !batch.fits_role || blocks == nullptr) continue;
      const std::vector<double> counts = numbers_of(*blocks);
      for (std::size_t position = 0; position < std::min(counts.size(), batch.event->entries.size()); ++position) {
        of_request_[batch.event->entries[position].request].push_back({batch.event->start, counts[position]});
      }
    }
  }

  /// Returns the count in the first pass at or after `time`, or in the last pass if there is none.
  std::optional<double> at(RequestId request, double time) const {
    const std::vector<Sample>& samples = of_request_[request];
    if (samples.empty()) return std::nullopt;
    const auto next = std::ranges::lower_bound(samples, time, {}, &Sample::time);
    return (next == samples.end() ? samples.back() : *next).value;
  }

 private:
  std::vector<std::vector<Sample>> of_request_;
};

void write_batch_req_table(const Analysis& analysis, const TableOutput& output) {
  using Member = std::pair<const BatchEvent*, const Entry*>;
  std::map<std::string_view, std::vector<Member>> members_by_id;
  for (const BatchEvent& batch : analysis.batches.events) {
    if (batch.kind != BatchEvent::Kind::schedule || !batch.fits_role) continue;
    for (const Entry& entry : batch.event->entries) {
      if (entry.fields == nullptr) continue;
      const std::string_view id = analysis.recording.requests[entry.request].text;
      members_by_id[entry.fields->req_id.empty() ? id : entry.fields->req_id].emplace_back(&batch, &entry);
    }
  }

  using enum ColumnType;
  TableWriter table(output, "batch_req",
                    {{"batch_id", integer}, {"req_id"}, {"rid"}, {"iter", integer}, {"block", integer}});
  const BlockCounts blocks(analysis);
  for (auto& [id, members] : members_by_id) {
    std::ranges::stable_sort(members, {}, [](const Member& member) { return member.second->fields->iter; });
    for (const auto& [batch, entry] : members) {
      table.add({batch->batch_id, id, analysis.recording.requests[entry->request].text, entry->fields->iter,
                 count_field(blocks.at(entry->request, batch->event->start))});
    }
  }
  table.finish();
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

void write_batch_membership_tables(const Analysis& analysis, const TableOutput& output) {
  if (output.database == nullptr) return;
  write_batch_exec_table(analysis, output.database_only());
  write_batch_req_table(analysis, output.database_only());
}

}  // namespace hccl_diag::serving
