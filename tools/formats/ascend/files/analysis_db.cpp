// analysis.db and communication_analyzer.db. Their columns vary between versions, so each is asked for by name.

#include <algorithm>
#include <unordered_map>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/readers.hpp"
#include "io/error.hpp"

namespace hccl_diag::ascend {
namespace {

/// Selects the four columns of an `OpKey`, then `others`.
sqlite::Statement select_keyed(const sqlite::Database& database, std::string_view table,
                               std::vector<std::string_view> others) {
  others.insert(others.begin(), {"step?", "hccl_op_name", "group_name?", "type?"});
  return select_columns(database, table, others);
}

OpKey key_in(const sqlite::Statement& row, TextPool& text) {
  const std::string_view name = text.intern(row.text(1));
  return {row.is_null(0) ? "step" : text.intern(row.text(0)), name, text.intern(row.text(2)),
          row.is_null(3) ? is_point_to_point(name) : row.text(3) == "p2p"};
}

void read_time_table(const sqlite::Database& database, Profile& profile) {
  for (auto row = select_keyed(
           database, "CommAnalyzerTime",
           {"start_timestamp?", "elapse_time", "transit_time?", "wait_time?", "synchronization_time?", "idle_time?"});
       row.step();) {
    if (is_total(row.text(1))) continue;
    const auto figure = [&](int column) { return row.is_null(column) ? absent : row.real(column); };
    Op op{key_in(row, profile.text), {figure(4), row.real(5), figure(6), figure(7), figure(8), figure(9)}};
    op.times.compute_ratios();
    profile.ops.push_back(op);
  }
}

/// There is a row per packet size, and each repeats its transport's sums.
void read_bandwidth_table(const sqlite::Database& database, Profile& profile) {
  const auto identity = [](const OpKey& key) { return key.text().append("@").append(key.step); };
  std::unordered_map<std::string, std::size_t> op_indices;
  for (std::size_t index = 0; index < profile.ops.size(); ++index)
    op_indices.emplace(identity(profile.ops[index].key), index);

  struct Row {
    std::size_t op;
    Traffic traffic;
    Packets packets;
  };
  std::vector<Row> rows;
  for (auto row = select_keyed(database, "CommAnalyzerBandwidth",
                               {"transport_type", "transit_size", "transit_time", "bandwidth?", "large_packet_ratio?",
                                "package_size?", "count?", "total_duration?"});
       row.step();) {
    const auto op = op_indices.find(identity(key_in(row, profile.text)));
    if (op == op_indices.end()) continue;
    rows.push_back({op->second,
                    {profile.list_transport(row.text(4)), row.real(5), row.real(6), row.real(7), row.real(8)},
                    {row.real(9), row.real(10), row.real(11)}});
  }
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return a.op != b.op ? a.op < b.op : a.traffic.transport < b.traffic.transport;
  });
  for (const Row& row : rows) {
    Run& run = profile.ops[row.op].traffic;
    if (run.count == 0) run = Run::since(profile.traffic.size(), profile.traffic);
    if (run.count == 0 || profile.traffic.back().transport != row.traffic.transport) {
      profile.traffic.emplace_back(row.traffic).packets = Run::since(profile.packets.size(), profile.packets);
      ++run.count;
    }
    if (row.packets.count == 0 && row.packets.megabytes == 0) continue;
    profile.packets.push_back(row.packets);
    ++profile.traffic.back().packets.count;
  }
}

void read_matrix_table(const sqlite::Database& database, Profile& profile) {
  std::vector<Link> links;
  for (auto row = select_keyed(database, "CommAnalyzerMatrix",
                               {"src_rank", "dst_rank", "transport_type?", "op_name?", "transit_size", "transit_time"});
       row.step();) {
    if (is_total(row.text(1))) continue;
    Link& link = links.emplace_back(link_between(key_in(row, profile.text), row.integer(4), row.integer(5)));
    link.transport = profile.text.intern(row.text(6));
    link.op_name = profile.text.intern(row.text(7));
    link.megabytes = row.real(8);
    link.ms = row.real(9);
  }
  const bool per_op = !database.has_column("CommAnalyzerMatrix", "step");
  // From a database, msprof-analyze files "hcom_allReduce__662_0_1" under "hcom_allReduce".
  const auto type_of = [](std::string_view name) { return std::string(name.substr(0, name.find("__"))); };
  profile.links = per_op ? link_statistics(links, profile.text, type_of) : std::move(links);
}

void read_step_table(const sqlite::Database& database, RankFacts& facts) {
  StepTable table;
  std::vector<std::string_view> names{"step", "deviceId?"};
  for (const StepColumn& column : step_columns) {
    if (!database.has_column("StepTraceTime", column.sql_name)) continue;
    table.columns.emplace_back(column.heading);
    names.push_back(column.sql_name);
  }
  for (auto row = select_columns(database, "StepTraceTime", names); row.step();) {
    if (!row.is_null(1)) facts.device = row.integer(1);
    StepTable::Row& step = table.rows.emplace_back(StepTable::Row{std::string(row.text(0))});
    for (int column = 2; column < row.column_count(); ++column) step.values.push_back(row.real(column));
  }
  facts.steps = std::move(table);
}

}  // namespace

void read_analysis_db(const std::filesystem::path& path, Profile& profile) {
  const sqlite::Database database = open_database(path);
  const bool has_times = database.has_table("CommAnalyzerTime");
  const bool has_matrix = database.has_table("CommAnalyzerMatrix");
  const bool has_steps = database.has_table("StepTraceTime");
  if (!has_times && !has_matrix && !has_steps)
    fail("has none of the tables CommAnalyzerTime, CommAnalyzerMatrix and StepTraceTime");
  if (has_times) read_time_table(database, profile);
  if (database.has_table("CommAnalyzerBandwidth")) read_bandwidth_table(database, profile);
  if (has_matrix) read_matrix_table(database, profile);
  if (has_steps) read_step_table(database, profile.facts);
}

}  // namespace hccl_diag::ascend
