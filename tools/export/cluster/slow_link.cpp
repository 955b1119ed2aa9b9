#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "export/cluster/recipes.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "io/output/table.hpp"

namespace hccl_diag::cluster {
namespace {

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
