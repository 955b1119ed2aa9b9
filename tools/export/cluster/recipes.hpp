#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "export/cluster/outliers.hpp"
#include "formats/ascend/files/profile.hpp"
#include "support/sqlite/inserter.hpp"

// msprof-analyze's recipes slow_rank and slow_link, which both compare how long each op took on its ranks.

namespace hccl_diag::cluster {

/// How long each op took on each of its ranks. Sends and receives are left out.
struct OpDurations {
  struct Record {
    std::int32_t rank = 0;
    std::int64_t begin_ns = 0;
    std::int64_t duration_ns = 0;
    std::optional<std::uint64_t> bytes;
  };
  struct Op {
    std::string_view name;
    std::string_view data_type;
    std::vector<Record> records;
  };
  struct Group {
    std::unordered_map<std::string_view, std::size_t> indices;
    std::vector<Op> ops;
  };

  /// Adds one rank's ops, with the timeline's times if there is one, and otherwise with those that msprof stored.
  void add(const ascend::Profile& profile);

  ascend::TextPool text;
  std::map<std::string_view, Group> groups;  ///< By name where that is known, else by id.
};

/// Adds the columns Count to SumNs, or their values.
void add_distribution_columns(std::vector<sqlite::Column>& columns);
void add_distribution_values(std::vector<sqlite::Value>& values, const Distribution& distribution);

/// These replace their tables, leave them out if they found nothing, and return their findings for people.
std::string write_slow_ranks(const OpDurations& durations, sqlite::Database& database);
std::string write_slow_links(const OpDurations& durations, sqlite::Database& database);

}  // namespace hccl_diag::cluster
