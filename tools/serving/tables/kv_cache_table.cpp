#include <fmt/format.h>

#include "serving/tables/fields.hpp"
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

}  // namespace hccl_diag::serving
