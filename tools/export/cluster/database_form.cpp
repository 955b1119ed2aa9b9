#include <algorithm>

#include "export/cluster/output_forms.hpp"
#include "export/cluster/overview.hpp"
#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/json_keys.hpp"

namespace hccl_diag::cluster {

ClusterDatabase::ClusterDatabase(const std::filesystem::path& path)
    : database_(sqlite::Database::open_for_bulk_writing(path)) {}

ClusterDatabase::OpTables& ClusterDatabase::op_tables() {
  if (op_tables_) return *op_tables_;
  database_.execute(R"(
    CREATE TABLE ClusterCommunicationTime (step TEXT, rank_id INTEGER, hccl_op_name TEXT, group_name TEXT,
      start_timestamp REAL, elapsed_time REAL, transit_time REAL, wait_time REAL, synchronization_time REAL,
      idle_time REAL, synchronization_time_ratio REAL, wait_time_ratio REAL);
    CREATE TABLE ClusterCommunicationBandwidth (step TEXT, rank_id INTEGER, hccl_op_name TEXT, group_name TEXT,
      band_type TEXT, transit_size REAL, transit_time REAL, bandwidth REAL, large_packet_ratio REAL, package_size REAL,
      count INTEGER, total_duration REAL))");
  return op_tables_.emplace(
      OpTables{{database_, "ClusterCommunicationTime"}, {database_, "ClusterCommunicationBandwidth"}});
}

void ClusterDatabase::OpTables::add_times(const ascend::OpKey& key, std::int32_t rank, const ascend::OpTimes& figures) {
  times.add({key.step, rank, key.name, key.group, ascend::or_zero(figures.start_us), figures.elapse_ms,
             figures.transit_ms, figures.wait_ms, figures.synchronization_ms, figures.idle_ms,
             figures.synchronization_ratio, figures.wait_ratio});
}

void ClusterDatabase::OpTables::add_traffic(const ascend::OpKey& key, std::int32_t rank, const ascend::Traffic& traffic,
                                            std::span<const ascend::Packets> packets) {
  static constexpr ascend::Packets unsized;
  for (const ascend::Packets& size : packets.empty() ? std::span(&unsized, 1) : packets) {
    bandwidths.add({key.step, rank, key.name, key.group, traffic.transport, traffic.megabytes, traffic.ms,
                    traffic.bandwidth, ascend::or_zero(traffic.large_packet_ratio), size.megabytes, size.count,
                    size.ms});
  }
}

void ClusterDatabase::add_ops(const ascend::Profile& profile) {
  if (profile.ops.empty()) return;
  OpTables& tables = op_tables();
  const std::int32_t rank = profile.facts.rank;
  std::map<std::pair<std::string_view, std::string_view>, OpTotals> totals;
  for (const ascend::Op& op : profile.ops) {
    ascend::OpTimes times = op.times;
    times.wait_ratio = times.synchronization_ratio = 0;  // In this form only the totals have ratios.
    tables.add_times(op.key, rank, times);
    for (const ascend::Traffic& traffic : op.traffic.of(profile.traffic)) {
      tables.add_traffic(op.key, rank, traffic, traffic.packets.of(profile.packets));
    }
    totals[{op.key.step, op.key.group}].add(op, profile);
  }
  for (const auto& [step_and_group, sums] : totals) {
    const ascend::OpKey key{step_and_group.first, ascend::keys::total, step_and_group.second};
    tables.add_times(key, rank, sums.times());
    for (const auto& [traffic, packets] : sums.transports()) {
      if (traffic.megabytes != 0 || traffic.ms != 0 || !packets.empty())
        tables.add_traffic(key, rank, traffic, packets);
    }
  }
  tables.times.flush();
  tables.bandwidths.flush();
}

void ClusterDatabase::add_matrix(const std::vector<ascend::Link>& links) {
  if (links.empty()) return;
  database_.execute(R"(
    CREATE TABLE ClusterCommunicationMatrix (step TEXT, hccl_op_name TEXT, group_name TEXT, src_rank REAL, dst_rank REAL,
      transport_type TEXT, op_name TEXT, transit_size REAL, transit_time REAL, bandwidth REAL))");
  sqlite::Inserter rows(database_, "ClusterCommunicationMatrix");
  for (const ascend::Link& link : links) {
    if (link.source < 0) continue;
    rows.add({link.key.step, link.key.name, link.key.group, link.source, link.target, link.transport, link.op_name,
              link.megabytes, link.ms, link.ms == 0 ? 0 : link.megabytes / link.ms});
  }
  rows.flush();
}

void ClusterDatabase::add_groups(const std::vector<GroupRow>& groups) {
  if (groups.empty()) return;
  database_.execute(
      "CREATE TABLE CommunicationGroupMapping (type TEXT, rank_set TEXT, group_name TEXT, group_id TEXT, pg_name "
      "TEXT)");
  sqlite::Inserter rows(database_, "CommunicationGroupMapping");
  for (const GroupRow& group : groups) {
    rows.add({group.key.type(), tuple_text(group.members, Form::database), group.key.id, group.label, group.role});
  }
  rows.flush();
}

void ClusterDatabase::add_steps(const ClusterSteps& steps) {
  if (steps.rows.empty()) return;
  std::vector<sqlite::Column> columns{{"step", "TEXT"}, {"type", "TEXT"}, {"index", "TEXT"}};
  for (const ascend::StepColumn& column : ascend::step_columns) columns.push_back({column.sql_name, "NUMERIC"});
  columns.insert(columns.end(), {{"dp_index", "INTEGER"}, {"pp_index", "INTEGER"}, {"tp_index", "INTEGER"}});
  sqlite::Inserter rows = sqlite::create_table(database_, "ClusterStepTraceTime", columns);
  for (const StepRow& row : steps.rows) {
    std::vector<sqlite::Value> values{row.step.empty() ? sqlite::Value() : row.step, row.type, row.index};
    for (const ascend::StepColumn& column : ascend::step_columns) {
      const auto found = std::find(steps.columns.begin(), steps.columns.end(), column.heading);
      values.emplace_back(
          found == steps.columns.end() ? 0 : row.values[static_cast<std::size_t>(found - steps.columns.begin())]);
    }
    if (row.position) values.insert(values.end(), row.position->begin(), row.position->end());
    values.resize(columns.size(), steps.has_positions ? sqlite::Value("NA") : sqlite::Value(0));
    rows.add(values);
  }
  rows.flush();
}

void ClusterDatabase::add_hosts(const std::vector<ascend::RankFacts>& ranks) {
  std::map<std::string_view, std::string_view> names;
  for (const ascend::RankFacts& rank : ranks) {
    if (!rank.host_id.empty()) names.try_emplace(rank.host_id, rank.host);
  }
  if (names.empty()) return;
  database_.execute(R"(
    CREATE TABLE HostInfo (hostUid TEXT, hostName TEXT);
    CREATE TABLE RankDeviceMap (rankId INTEGER, deviceId INTEGER, hostUid TEXT, profilePath TEXT))");
  for (const auto& [id, name] : names) database_.prepare("INSERT INTO HostInfo VALUES (?, ?)", id, name).step();
  sqlite::Inserter rows(database_, "RankDeviceMap");
  for (const ascend::RankFacts& rank : ranks) {
    if (!rank.host_id.empty())
      rows.add(
          {rank.rank, rank.device, rank.host_id, std::filesystem::absolute(rank.folder).lexically_normal().string()});
  }
  rows.flush();
}

void ClusterDatabase::finish(const Overview& overview) {
  add_groups(overview.groups.rows(Form::database));
  add_steps(overview.steps(Form::database));
  add_hosts(overview.ranks);
  if (const ascend::ParallelSizes* sizes = overview.parallel_sizes()) {
    database_.execute("CREATE TABLE ClusterBaseInfo (key TEXT, value TEXT)");
    database_.prepare("INSERT INTO ClusterBaseInfo VALUES ('distributed_args', ?)", sizes->json).step();
  }
  op_tables_.reset();
  database_.close();
}

}  // namespace hccl_diag::cluster
