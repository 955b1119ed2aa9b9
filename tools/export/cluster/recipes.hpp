#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/ascend/files/profile.hpp"
#include "support/sqlite/inserter.hpp"

namespace hccl_diag::cluster {

struct Distribution {
  /// `values` must not be empty.
  explicit Distribution(std::vector<double> values);

  /// Whether `value` is more than three population deviations from the mean.
  bool is_far(double value) const;

  std::size_t count = 0;
  double sum = 0;
  double mean = 0;
  double sample_deviation = 0;
  double population_deviation = 0;
  double min = 0;
  double first_quartile = 0;
  double median = 0;
  double third_quartile = 0;
  double max = 0;
};

/// The positions of the ranks whose time in an op is too short to be chance: they came late, and the others waited.
/// Up to 100 ranks this is Dixon's test at 99.5%, which needs four distinct values and finds at most one.
std::vector<std::size_t> unusually_short(const std::vector<double>& durations);

// msprof-analyze's recipes slow_rank and slow_link, which both compare how long each op took on its ranks.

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
