#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analysis/breakdown/breakdown.hpp"
#include "analysis/counters/counter_totals.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Totals over some calls. Each rank's part in an op counts as a call. Times are in nanoseconds.
struct Tally {
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  std::uint64_t unfinished = 0;
  std::uint64_t failed = 0;

  std::uint64_t timed_calls = 0;  ///< The calls that completed. Only these count in the next three fields.
  std::uint64_t timed_bytes = 0;
  std::uint64_t time = 0;
  std::uint64_t longest = 0;

  std::uint64_t launch_time = 0;  ///< The host's time in launch-only calls.
  std::uint64_t wait = 0;         ///< This and `transfer` are sums of those in `CallSplit`.
  std::uint64_t transfer = 0;
  std::uint64_t device_wait = 0;  ///< This and `device_transit` are sums of those in `DeviceTimes`.
  std::uint64_t device_transit = 0;

  Tally& operator+=(const Tally& other);

  bool has_split() const { return wait != 0 || transfer != 0; }
  /// Whether the device told waiting from transit. A Level0 profile does not, and may hold zeros for both.
  bool has_device_split() const { return device_wait != 0 || device_transit != 0; }
  /// NaN without a timed call.
  double mean_time() const;
  /// Bytes per second of time in the calls, waiting included. NaN if no timed call has bytes.
  double bandwidth() const;

  bool operator==(const Tally&) const = default;
};

struct RankSummary {
  Rank rank = 0;
  std::string host;
  std::map<OpKind, std::uint64_t> calls_by_kind;
  Tally total;
  Loss loss;
  std::uint64_t dropped = 0;
  /// Its data reaches its exit or the end of the window, and nothing on the way is lost, damaged or switched off.
  bool complete = false;
  std::optional<std::int32_t> exit_status;
};

struct CommSummary {
  std::uint32_t size = 0;
  Tally total;
};

/// A kind of op, and the least power of two that holds its bytes, or 0.
using SizeClass = std::pair<OpKind, std::uint64_t>;

struct Summary {
  std::map<OpKind, Tally> by_kind;
  std::map<SizeClass, Tally> by_size;
  std::map<std::string, CommSummary> by_communicator;  ///< Only communicators that have calls are listed.
  std::vector<RankSummary> ranks;                      ///< Sorted by rank.
  std::vector<CounterTotals> counters;                 ///< Sorted by rank.
  Breakdown breakdown;

  /// Adds the summary of the next window of time.
  void merge(const Summary& other);
};

Summary summarise(const Job& job, const Splits& splits);
Summary summarise(const Job& job);

}  // namespace hccl_diag::collectives
