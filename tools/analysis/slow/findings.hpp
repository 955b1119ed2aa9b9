// What holds a job back, and what fixing it would win. Ranks are global, and times are in nanoseconds.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/breakdown/kernels.hpp"
#include "analysis/counters/causes.hpp"
#include "analysis/stacks/excess_time.hpp"

namespace hccl_diag::collectives {

struct Finding {
  enum class Kind : std::uint8_t { rank, host, link, stage, uneven_work };

  Kind kind = Kind::rank;
  std::vector<Rank> ranks;  ///< Sorted.
  double gain = 0;          ///< The replay as recorded, less the replay with this fixed.
};

/// Returns the spelling that `--json` uses.
std::string_view name_of(Finding::Kind kind);

/// Where a rank lost its time.
enum class Where : std::uint8_t { unknown, host, card };

/// A rank whose own work took significantly longer than its peers'.
struct Straggler {
  Rank rank = 0;
  double excess = 0;  ///< By how much its work took longer.
  double cost = 0;    ///< What the job wins if all ranks in `together` work like their peers.
  /// This rank and those that are late with it, so that fixing one alone wins little.
  std::vector<Rank> together;
  Period period;      ///< When it was slow, by the job's clock.
  bool once = false;  ///< The excess lies in one or two stalls.
  Where where = Where::unknown;
  Diagnosis cause;
  std::optional<ExcessTime> in_python;
  std::vector<SlowKernel> kernels;  ///< See `add_slow_kernels`.
};

}  // namespace hccl_diag::collectives
