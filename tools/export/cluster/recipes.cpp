#include "export/cluster/recipes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/timed_ops.hpp"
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

constexpr std::size_t max_buckets = 15;

/// A rank's part in an op. The op's shortest time on any rank counts as its transfer.
struct BucketEntry {
  std::string_view group;
  const OpDurations::Op* op;
  const OpDurations::Record* record;
  std::int64_t transmit_ns;
};

/// The type of op, its size and its number of ranks. Ops of unknown size cannot be compared, and are left out.
using BucketKey = std::tuple<std::string_view, std::uint64_t, std::size_t>;

struct UnevenBucket {
  BucketKey key;
  const std::vector<BucketEntry>* entries;
  Distribution transmit_ns;

  double offset_ratio() const {
    return std::max(transmit_ns.max - transmit_ns.mean, transmit_ns.mean - transmit_ns.min) /
           transmit_ns.sample_deviation;
  }
};

std::map<BucketKey, std::vector<BucketEntry>> buckets_of(const OpDurations& durations) {
  std::map<BucketKey, std::vector<BucketEntry>> buckets;
  for (const auto& [label, group] : durations.groups) {
    for (const OpDurations::Op& op : group.ops) {
      const std::string_view type = ascend::parse_op_name(op.name).type;
      std::int64_t shortest = op.records[0].duration_ns;
      for (const OpDurations::Record& record : op.records) shortest = std::min(shortest, record.duration_ns);
      for (const OpDurations::Record& record : op.records) {
        if (record.bytes) buckets[{type, *record.bytes, op.records.size()}].push_back({label, &op, &record, shortest});
      }
    }
  }
  return buckets;
}

void write_bucket_entries(const std::vector<UnevenBucket>& buckets, sqlite::Database& database) {
  database.execute(R"(
    CREATE TABLE SlowLinkOps (rankId INTEGER, groupName TEXT, communicationTime INTEGER, opName TEXT, opType TEXT,
      dataType TEXT, dataSize INTEGER, transmitTime INTEGER, relatedRanks INTEGER))");
  sqlite::Inserter rows(database, "SlowLinkOps");
  for (const UnevenBucket& bucket : buckets) {
    const auto& [type, bytes, ranks] = bucket.key;
    for (const auto& [group, op, record, transmit_ns] : *bucket.entries) {
      rows.add({record->rank, group, record->duration_ns, op->name, type, op->data_type, bytes, transmit_ns, ranks});
    }
  }
  rows.flush();
}

void write_bucket_sums(const std::vector<UnevenBucket>& buckets, sqlite::Database& database) {
  std::vector<sqlite::Column> columns{{"opTypeRelatedRanksDataSize", "TEXT"}};
  add_distribution_columns(columns);
  columns.insert(columns.end(), {{"offsetRatio", "REAL"}, {"maxRank", "INTEGER"}, {"minRank", "INTEGER"}});
  sqlite::Inserter rows = sqlite::create_table(database, "SlowLinkSum", columns);
  for (const UnevenBucket& bucket : buckets) {
    const auto& [type, bytes, ranks] = bucket.key;
    const std::vector<BucketEntry>& entries = *bucket.entries;
    const auto faster = [](const BucketEntry& a, const BucketEntry& b) { return a.transmit_ns < b.transmit_ns; };
    const std::string name = fmt::format("{}{}_{}", type, ranks, bytes);
    std::vector<sqlite::Value> values{name};
    add_distribution_values(values, bucket.transmit_ns);
    values.insert(values.end(),
                  {bucket.offset_ratio(), std::max_element(entries.begin(), entries.end(), faster)->record->rank,
                   std::min_element(entries.begin(), entries.end(), faster)->record->rank});
    rows.add(values);
  }
  rows.flush();
}

}  // namespace

void OpDurations::add(const ascend::Profile& profile) {
  const auto add_record = [&](std::string_view label, std::string_view name, std::string_view data_type,
                              const Record& record) {
    if (name.find("send") != std::string_view::npos || name.find("receive") != std::string_view::npos) return;
    Group& group = groups[text.intern(label)];
    const auto [index, is_new] = group.indices.try_emplace(text.intern(name), group.ops.size());
    if (is_new) group.ops.push_back({index->first, text.intern(data_type)});
    group.ops[index->second].records.push_back(record);
  };
  const std::int32_t rank = profile.facts.rank;
  for (const ascend::TimedOp& op : profile.timed_ops) {
    add_record(op.group_label.empty() ? op.key.group : op.group_label, op.key.name, op.data_type,
               {rank, op.begin_ns, op.end_ns - op.begin_ns, op.bytes()});
  }
  if (!profile.timed_ops.empty()) return;
  for (const ascend::Op& op : profile.ops) {
    add_record(op.key.group, op.key.name, "",
               {rank, ascend::bounded_ns(op.times.start_us * 1e3), ascend::bounded_ns(op.times.elapse_ms * 1e6)});
  }
}

void add_distribution_columns(std::vector<sqlite::Column>& columns) {
  columns.push_back({"Count", "INTEGER"});
  for (const char* name : {"MeanNs", "StdNs", "MinNs", "Q1Ns", "MedianNs", "Q3Ns", "MaxNs", "SumNs"})
    columns.push_back({name, "REAL"});
}

void add_distribution_values(std::vector<sqlite::Value>& values, const Distribution& distribution) {
  values.insert(values.end(), {distribution.count, distribution.mean, distribution.sample_deviation, distribution.min,
                               distribution.first_quartile, distribution.median, distribution.third_quartile,
                               distribution.max, distribution.sum});
}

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

std::string write_slow_links(const OpDurations& durations, sqlite::Database& database) {
  const auto buckets = buckets_of(durations);
  std::vector<UnevenBucket> uneven;
  for (const auto& [key, entries] : buckets) {
    std::vector<double> times;
    for (const BucketEntry& entry : entries) times.push_back(static_cast<double>(entry.transmit_ns));
    const Distribution all(std::move(times));
    if (all.is_far(all.min) || all.is_far(all.max)) uneven.push_back({key, &entries, all});
  }

  database.execute("DROP TABLE IF EXISTS SlowLinkSum; DROP TABLE IF EXISTS SlowLinkOps");
  if (buckets.empty())
    return "No op's size is known: that needs the timelines or the profilers' databases. `hccl-diag slow` does "
           "without.\n";
  if (uneven.empty()) return "No op took unusually long for its type and size.\n";
  write_bucket_entries(uneven, database);
  std::stable_sort(uneven.begin(), uneven.end(),
                   [](const auto& a, const auto& b) { return a.offset_ratio() > b.offset_ratio(); });
  if (uneven.size() > max_buckets) uneven.erase(uneven.begin() + max_buckets, uneven.end());
  write_bucket_sums(uneven, database);

  Table table({"Op", "Size", "Ranks", "Median", "Longest", "Offset ratio"});
  for (const UnevenBucket& bucket : uneven) {
    const auto& [type, bytes, ranks] = bucket.key;
    table.add_row({type, Cell::bytes(static_cast<double>(bytes)), ranks, Cell::duration(bucket.transmit_ns.median),
                   Cell::duration(bucket.transmit_ns.max), Cell::decimal(bucket.offset_ratio(), 2)});
  }
  return table.text(0);
}

}  // namespace hccl_diag::cluster
