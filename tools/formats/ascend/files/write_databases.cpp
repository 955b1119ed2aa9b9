// The database form of a profile. msprof-analyze runs its recipes only on ascend_pytorch_profiler_RANK.db, and once
// that file exists it takes every other figure from analysis.db and ignores the text form. So both are written.

#include <algorithm>
#include <map>
#include <unordered_map>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/write_profile.hpp"
#include "io/input/text.hpp"
#include "support/sqlite/inserter.hpp"

namespace hccl_diag::ascend {
namespace {

constexpr std::string_view integer_column = "INTEGER";
constexpr std::string_view key_column = "INTEGER PRIMARY KEY";
constexpr std::string_view number_column = "NUMERIC";
constexpr std::string_view text_column = "TEXT";

const char* section_of(const OpKey& key) { return key.p2p ? "p2p" : "collective"; }

void write_time_rows(const Profile& profile, sqlite::Database& database) {
  sqlite::Inserter rows = sqlite::create_table(database, "CommAnalyzerTime",
                                               {{"hccl_op_name", text_column},
                                                {"group_name", text_column},
                                                {"start_timestamp", number_column},
                                                {"elapse_time", number_column},
                                                {"transit_time", number_column},
                                                {"wait_time", number_column},
                                                {"synchronization_time", number_column},
                                                {"idle_time", number_column},
                                                {"step", text_column},
                                                {"type", text_column}});
  for (const Op& op : profile.ops) {
    const OpTimes& times = op.times;
    rows.add({op.key.name, op.key.group, times.start_us, times.elapse_ms, times.transit_ms, times.wait_ms,
              times.synchronization_ms, times.idle_ms, op.key.step, section_of(op.key)});
  }
  rows.flush();
}

/// There is a row for each packet size, and one with zeros for a transport that lists no sizes.
void write_bandwidth_rows(const Profile& profile, sqlite::Database& database) {
  sqlite::Inserter rows = sqlite::create_table(database, "CommAnalyzerBandwidth",
                                               {{"hccl_op_name", text_column},
                                                {"group_name", text_column},
                                                {"transport_type", text_column},
                                                {"transit_size", number_column},
                                                {"transit_time", number_column},
                                                {"bandwidth", number_column},
                                                {"large_packet_ratio", number_column},
                                                {"package_size", number_column},
                                                {"count", number_column},
                                                {"total_duration", number_column},
                                                {"step", text_column},
                                                {"type", text_column}});
  const Packets no_packets;
  for (const Op& op : profile.ops) {
    for (const Traffic& traffic : op.traffic.of(profile.traffic)) {
      const std::span<const Packets> listed = traffic.packets.of(profile.packets);
      for (const Packets& packets : listed.empty() ? std::span(&no_packets, 1) : listed) {
        rows.add({op.key.name, op.key.group, traffic.transport, traffic.megabytes, traffic.ms, traffic.bandwidth,
                  traffic.large_packet_ratio, packets.megabytes, packets.count, packets.ms, op.key.step,
                  section_of(op.key)});
      }
    }
  }
  rows.flush();
}

void write_matrix_rows(const Profile& profile, sqlite::Database& database) {
  sqlite::Inserter rows = sqlite::create_table(database, "CommAnalyzerMatrix",
                                               {{"hccl_op_name", text_column},
                                                {"group_name", text_column},
                                                {"src_rank", text_column},
                                                {"dst_rank", text_column},
                                                {"transport_type", text_column},
                                                {"transit_size", number_column},
                                                {"transit_time", number_column},
                                                {"bandwidth", number_column},
                                                {"step", text_column},
                                                {"type", text_column},
                                                {"op_name", text_column}});
  for (const Link& link : profile.links) {
    rows.add({link.key.name, link.key.group, link.source, link.target, link.transport, link.megabytes, link.ms,
              rounded_ratio(link.megabytes, link.ms), link.key.step, section_of(link.key), link.op_name});
  }
  rows.flush();
}

void write_step_rows(const StepTable& steps, sqlite::Database& database) {
  std::vector<sqlite::Column> columns{{"step", text_column}};
  for (const std::string& heading : steps.columns) {
    columns.push_back({std::ranges::find(step_columns, heading, &StepColumn::heading)->sql_name, number_column});
  }
  sqlite::Inserter rows = sqlite::create_table(database, "StepTraceTime", columns);
  for (const StepTable::Row& step : steps.rows) {
    std::vector<sqlite::Value> row{step.step};
    row.insert(row.end(), step.values.begin(), step.values.end());
    rows.add(row);
  }
  rows.flush();
}

/// A table that gives each name a number, by which other tables refer to it.
class NumberedNames {
 public:
  NumberedNames(sqlite::Database& database, std::string_view table, std::string_view column)
      : rows_(sqlite::create_table(database, table, {{"id", key_column}, {column, text_column}})) {}

  /// `name` must outlive this object.
  std::size_t id_of(std::string_view name) {
    const auto [entry, is_new] = ids_.try_emplace(name, ids_.size());
    if (is_new) rows_.add({entry->second, name});
    return entry->second;
  }

  void flush() { rows_.flush(); }

 private:
  sqlite::Inserter rows_;
  std::unordered_map<std::string_view, std::size_t> ids_;
};

/// `slow_rank` finds an op through the row of CANN_API that launched it, so each op gets one with its own times.
void write_op_rows(const Profile& profile, sqlite::Database& database) {
  NumberedNames strings(database, "STRING_IDS", "value");
  NumberedNames data_types(database, "ENUM_HCCL_DATA_TYPE", "name");
  sqlite::Inserter launches = sqlite::create_table(
      database, "CANN_API", {{"startNs", integer_column}, {"endNs", integer_column}, {"connectionId", key_column}});
  sqlite::Inserter ops = sqlite::create_table(database, "COMMUNICATION_OP",
                                              {{"opName", integer_column},
                                               {"startNs", integer_column},
                                               {"endNs", integer_column},
                                               {"connectionId", integer_column},
                                               {"groupName", integer_column},
                                               {"opId", key_column},
                                               {"dataType", integer_column},
                                               {"count", number_column},
                                               {"opType", integer_column}});
  std::int64_t id = 0;
  for (const TimedOp& op : profile.timed_ops) {
    ++id;
    launches.add({op.begin_ns, op.end_ns, id});
    ops.add({strings.id_of(op.key.name), op.begin_ns, op.end_ns, id, strings.id_of(op.group_label), id,
             data_types.id_of(op.data_type), op.count, strings.id_of(parse_op_name(op.key.name).type)});
  }
  strings.flush();
  data_types.flush();
  launches.flush();
  ops.flush();
}

/// msprof-analyze's `--step_id` selects the ops that were launched between the two times of a step.
void write_step_time_rows(const Profile& profile, sqlite::Database& database) {
  std::map<std::string_view, Interval> steps;
  for (const TimedOp& op : profile.timed_ops) {
    Interval& step = steps.try_emplace(op.key.step, Interval{op.begin_ns, op.begin_ns}).first->second;
    step = {std::min(step.begin_ns, op.begin_ns), std::max(step.end_ns, op.begin_ns)};
  }
  sqlite::Inserter rows = sqlite::create_table(
      database, "STEP_TIME", {{"id", integer_column}, {"startNs", integer_column}, {"endNs", integer_column}});
  for (const auto& [label, time] : steps) {
    rows.add({parse_integer(label.substr(std::string_view("step").size())), time.begin_ns, time.end_ns});
  }
  rows.flush();
}

void write_single_row(sqlite::Database& database, std::string_view table, const std::vector<sqlite::Column>& columns,
                      std::initializer_list<sqlite::Value> values) {
  sqlite::Inserter rows = sqlite::create_table(database, table, columns);
  rows.add(values);
  rows.flush();
}

}  // namespace

void write_analysis_db(const Profile& profile, const std::filesystem::path& path) {
  sqlite::Database database = sqlite::Database::open_for_bulk_writing(path);
  write_time_rows(profile, database);
  write_bandwidth_rows(profile, database);
  write_matrix_rows(profile, database);
  write_step_rows(profile.facts.steps, database);
  database.close();
}

void write_profiler_db(const Profile& profile, std::string_view group_info_json, const std::filesystem::path& path) {
  const RankFacts& facts = profile.facts;
  sqlite::Database database = sqlite::Database::open_for_bulk_writing(path);
  write_op_rows(profile, database);
  write_step_time_rows(profile, database);
  write_single_row(database, "RANK_DEVICE_MAP", {{"rankId", integer_column}, {"deviceId", integer_column}},
                   {facts.rank, facts.device.value_or(0)});
  write_single_row(database, "META_DATA", {{"name", text_column}, {"value", text_column}},
                   {"parallel_group_info", group_info_json});
  if (!facts.host.empty()) {
    write_single_row(database, "HOST_INFO", {{"hostUid", text_column}, {"hostName", text_column}},
                     {host_uid_of(facts.host), facts.host});
  }
  database.close();
}

}  // namespace hccl_diag::ascend
