// Wait, transfer and bandwidth for each op, size and communicator.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <string>

#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

struct OpKey {
  OpKind kind = OpKind::unknown;
  std::uint64_t size_class = 0;  ///< See `size_class_of`.
  std::string comm;

  auto operator<=>(const OpKey&) const = default;
};

/// Sums over calls, where each rank's part in an op is a call. Times are in nanoseconds.
struct OpCost {
  std::uint64_t calls = 0;
  double bytes = 0;
  double wait = 0;
  double transfer = 0;
  double launch_gap = 0;  ///< The time since the rank's call before, for calls that never blocked.
  /// Not a sum: the shortest whole transfer or launch gap, which a busy host does not change.
  double shortest = std::numeric_limits<double>::infinity();

  /// These sum only the calls whose whole transfer was seen. The bytes are counted as nccl-tests and hccl_test count
  /// them.
  double whole_transfer = 0;
  double algorithm_bytes = 0;
  double bus_bytes = 0;

  OpCost& operator+=(const OpCost& other);

  /// In bytes per second of transfer time alone; NaN if unknown.
  double algorithm_bandwidth() const;
  double bus_bandwidth() const;
};

struct OpSeries {
  static constexpr std::size_t part_count = 8;

  std::array<OpCost, part_count> parts;  ///< Each rank's calls in their order, cut into equal parts.
  std::uint32_t ranks = 0;               ///< How many ranks made such calls.

  OpCost total() const;
  /// Adds another window of the same run, part by part.
  void merge(const OpSeries& later);
};

using OpCosts = std::map<OpKey, OpSeries>;

/// Sums the costs of the job's calls, leaving out those that never ended.
OpCosts tally_op_costs(const Job& job, const Splits& splits);

/// Joins the communicators, leaving `OpKey::comm` empty.
std::map<OpKey, OpCost> by_kind_and_size(const OpCosts& costs);

/// "AllReduce of 16.0 MiB", with the calls' mean size.
std::string describe_op(OpKind kind, const OpCost& cost);

}  // namespace hccl_diag::collectives
