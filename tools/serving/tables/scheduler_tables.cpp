#include <fmt/format.h>

#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

std::vector<Column> kv_cache_columns(bool per_request) {
  std::vector<Column> states = kv_columns();
  std::vector<Column> columns = {{"name"}, {"start_time", ColumnType::text, "start_datetime"}};
  if (per_request) {
    columns.insert(columns.begin(), {"rid"});
    append_all(columns, {Column{"device_kvcache_left", ColumnType::integer}, states.back(), Column{"domain"}});
    states.pop_back();
  } else {
    states.push_back({"domain"});
  }
  append_all(columns, states);
  return columns;
}

void write_queue_csv(const Analysis& analysis, const TableOutput& output) {
  TableWriter table(output, "request_status",
                    {{"hostuid"},
                     {"pid"},
                     {"start_datetime"},
                     {"relative_timestamp(ms)"},
                     {"waiting"},
                     {"running"},
                     {"swapped"},
                     {"timestamp(ms)"}});
  std::vector<std::optional<double>> first_of_process(analysis.recording.processes.size());
  for (const QueueLength& sample : analysis.queue_lengths) {
    const Event& event = *sample.event;
    const auto length_if = [&](std::string_view queue) {
      return sample.queue == queue ? count_field(sample.length) : Field();
    };
    const bool is_listed = sample.queue == "WAITING" || sample.queue == "RUNNING" || sample.queue == "SWAPPED";
    if (!is_listed || event.domain != "Schedule") continue;
    const double milliseconds = round_like_numpy(event.start / 1000, 2);
    std::optional<double>& first = first_of_process[event.process];
    if (!first) first = milliseconds;
    table.add({analysis.recording.processes[event.process].host, event.pid,
               output.zone.at(event.wall_time.start).to_microseconds(), round_like_numpy(milliseconds - *first, 2),
               length_if("WAITING"), length_if("RUNNING"), length_if("SWAPPED"), milliseconds});
  }
  table.finish();
}

void write_queue_database_table(const Analysis& analysis, const TableOutput& output) {
  TableWriter table(output, "request_status", {{"timestamp"}, {"QueueSize=", ColumnType::integer}, {"status"}});
  table.create();
  for (const auto& [event, queue, length] : analysis.queue_lengths) {
    table.add({output.zone.at(event->wall_time.start).to_microseconds(), count_field(length), queue});
  }
  table.finish({{"Request_Status_curve", "Requests that wait, run or are swapped out", "等待、运行与换出的请求数",
                 fmt::format(R"(SELECT {} AS time,
                                  CASE status WHEN 'WAITING' THEN "QueueSize=" ELSE 0 END AS waiting,
                                  CASE status WHEN 'SWAPPED' THEN "QueueSize=" ELSE 0 END AS swapped,
                                  CASE status WHEN 'RUNNING' THEN "QueueSize=" ELSE 0 END AS running
                                FROM request_status
                                WHERE "QueueSize=" != 0 AND status IN ('WAITING', 'SWAPPED', 'RUNNING') ORDER BY 1)",
                             chart_time_sql("timestamp"))}});
}

}  // namespace

void write_kv_cache_table(const Analysis& analysis, const TableOutput& output) {
  const bool per_request = analysis.kv_history.per_request;
  TableWriter table(output, "kvcache", kv_cache_columns(per_request));
  for (const auto& [event, state] : analysis.kv_history.changes) {
    const DateTime time = output.zone.at(event->wall_time.start);
    const auto [total, used, free, allocated, freed, usage] = kv_fields(state);
    if (per_request) {
      table.add({optional_text_field(analysis.recording.key_of(*event)), event->name, time.to_microseconds(),
                 count_field(event->number("deviceBlock=")), usage, event->domain, total, used, free, allocated,
                 freed});
    } else {
      table.add({event->name, time.to_microseconds(), total, used, free, allocated, freed, usage, event->domain});
    }
  }
  table.finish({{"kvcache_usage", "The KV cache after each change", "每次变化之后的 KV Cache 状态"},
                {"Kvcache_Usage_Percent_curve", "Share of the KV cache in use", "KV Cache 的使用比例",
                 fmt::format("SELECT {} AS datetime, kvcache_usage_rate * 100 AS kvcache_usage_percent FROM kvcache "
                             "ORDER BY 1",
                             chart_time_sql("start_datetime"))}});
}

void write_queue_tables(const Analysis& analysis, const TableOutput& output) {
  if (output.csv_directory) write_queue_csv(analysis, output.csv_only());
  if (output.database != nullptr && !analysis.recording.events.empty()) {
    write_queue_database_table(analysis, output.database_only());
  }
}

}  // namespace hccl_diag::serving
