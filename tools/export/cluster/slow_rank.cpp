#include <algorithm>

#include "export/cluster/recipes.hpp"
#include "io/output/table.hpp"

namespace hccl_diag::cluster {
namespace {

struct VotedOp {
  std::string ranks;
  std::string_view name;
  std::string_view group;
  std::int64_t begin_ns = 0;
  Distribution microseconds;
};

/// Where ops differ in their number of ranks, the profiles cover different ops, and a name may not mean the same one.
bool has_same_ranks_throughout(const OpDurations::Group& group) {
  return std::all_of(group.ops.begin(), group.ops.end(),
                     [&](const auto& op) { return op.records.size() == group.ops[0].records.size(); });
}

void write_vote_tables(const std::map<std::int32_t, std::size_t>& votes, std::vector<VotedOp>& ops,
                       sqlite::Database& database) {
  sqlite::Inserter ranks =
      sqlite::create_table(database, "SlowRank", {{"rankId", "INTEGER"}, {"slowAffectCount", "INTEGER"}});
  for (const auto& [rank, count] : votes) ranks.add({rank, count});
  ranks.flush();

  // As in msprof-analyze, the columns are named for nanoseconds and hold microseconds.
  std::vector<sqlite::Column> columns{
      {"SlowRank", "TEXT"}, {"OpName", "TEXT"}, {"GroupName", "TEXT"}, {"Timestamp", "INTEGER"}};
  add_distribution_columns(columns);
  sqlite::Inserter rows = sqlite::create_table(database, "SlowOpStats", columns);
  std::stable_sort(ops.begin(), ops.end(), [](const VotedOp& a, const VotedOp& b) { return a.begin_ns < b.begin_ns; });
  for (const VotedOp& op : ops) {
    std::vector<sqlite::Value> values{op.ranks, op.name, op.group, op.begin_ns};
    add_distribution_values(values, op.microseconds);
    rows.add(values);
  }
  rows.flush();
}

}  // namespace

std::string write_slow_ranks(const OpDurations& durations, sqlite::Database& database) {
  std::map<std::int32_t, std::size_t> votes;
  std::vector<VotedOp> voted;
  for (const auto& [label, group] : durations.groups) {
    if (!has_same_ranks_throughout(group)) continue;
    for (const OpDurations::Op& op : group.ops) {
      std::vector<double> microseconds;
      for (const OpDurations::Record& record : op.records) microseconds.push_back(record.duration_ns / 1e3);
      std::string ranks;
      std::int64_t begin_ns = std::numeric_limits<std::int64_t>::max();
      for (const std::size_t position : unusually_short(microseconds)) {
        const OpDurations::Record& late = op.records[position];
        ++votes[late.rank];
        ranks += (ranks.empty() ? "" : ",") + std::to_string(late.rank);
        begin_ns = std::min(begin_ns, late.begin_ns);
      }
      if (!ranks.empty()) voted.push_back({ranks, op.name, label, begin_ns, Distribution(microseconds)});
    }
  }

  database.execute("DROP TABLE IF EXISTS SlowRank; DROP TABLE IF EXISTS SlowOpStats");
  if (votes.empty())
    return "No rank got a vote. This test needs four ranks and one outlier; `hccl-diag slow` needs neither.\n";
  write_vote_tables(votes, voted, database);

  std::vector<std::pair<std::int32_t, std::size_t>> by_votes(votes.begin(), votes.end());
  std::stable_sort(by_votes.begin(), by_votes.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  Table table({"Rank", "Ops in which it came last by far"});
  for (const auto& [rank, count] : by_votes) table.add_row({rank, Cell::count(count)});
  return table.text(0, 15);
}

}  // namespace hccl_diag::cluster
