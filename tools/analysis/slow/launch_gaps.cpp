#include <algorithm>
#include <map>
#include <utility>

#include "analysis/slow/work.hpp"
#include "io/parallel.hpp"
#include "job/held_ranks.hpp"
#include "job/timing/quantile.hpp"

namespace hccl_diag::collectives {
namespace {

/// Hosts that run ahead of their devices may always launch a little apart, at no cost.
constexpr float harmless_lateness_ns = 1e6;

/// Names the same gap on all ranks of a role: by the call that ends it, and the kind of the call before.
struct GapKey {
  std::uint64_t op = 0;
  std::uint32_t comm_size = 0;
  OpKind kind = OpKind::unknown;
  OpKind kind_before = OpKind::unknown;

  auto operator<=>(const GapKey&) const = default;
};

/// In nanoseconds.
struct LaunchGap {
  float length = 0;  ///< Needs no common clock.
  float own = 0;     ///< Its part after the last rank had come to the call before, for which this one may have waited.
  float early = 0;   ///< How long before the last rank it made the launch that ends the gap.
  bool follows_same_comm = false;
};

template <class Visit>
void for_each_gap(const Job& job, const RankRecord& rank, const Splits& splits, Visit&& visit) {
  const std::vector<CallRef> calls = calls_in_time_order(rank);
  float early = calls.empty() ? 0 : splits.of(rank, calls[0]).early;
  for (std::size_t next = 1; next < calls.size(); ++next) {
    const CallRef& before = calls[next - 1];
    const CallRef& call = calls[next];
    const auto length = static_cast<float>(call.call->begin - before.call->begin);
    const float waited = std::exchange(early, splits.of(rank, call).early);
    const bool collective = !call.op.is_point_to_point();
    visit(GapKey{call.op.token, job.communicator(*call.membership).size(), rank.shape_of(*call.call).kind,
                 rank.shape_of(*before.call).kind},
          LaunchGap{.length = length,
                    .own = waited <= length ? length - waited : length,
                    .early = collective ? early : 0,
                    .follows_same_comm = !before.op.is_point_to_point() && before.membership == call.membership},
          call.call->begin);
  }
}

/// One gap on the ranks of a role.
struct GapPool {
  struct Entry {
    float length;
    float own;
    float lead;
  };

  void add(const LaunchGap& gap) { entries.push_back({gap.length, gap.own, -gap.early}); }
  void add(const GapPool& other) { entries.insert(entries.end(), other.entries.begin(), other.entries.end()); }

  void close() {
    std::vector<float> values(entries.size());
    const auto punctual_value = [&](float Entry::*field) {
      std::ranges::transform(entries, values.begin(), field);
      return punctual(values);
    };
    usual.own = punctual_value(&Entry::own);
    usual.early = -punctual_value(&Entry::lead);
    usual.length = punctual_value(&Entry::length);
    majority_length = nth_smallest(values, values.size() / 2);
    entries = std::vector<Entry>();
  }

  float excess_of(const LaunchGap& gap, bool clocks_are_exact) const {
    const float excess = std::min(gap.length - usual.length, gap.own - usual.own);
    // Had it waited for the call before, most of that call's ranks would have waited too.
    const bool cannot_have_waited = !clocks_are_exact && gap.follows_same_comm;
    return std::max({0.F, excess, cannot_have_waited ? gap.length - majority_length : 0});
  }

  /// A rank that is late after every wait for its device stretches the others' gaps to its own length.
  float lateness_after_wait(const LaunchGap& gap) const {
    const float late = std::min(gap.own - usual.own, usual.early - gap.early);
    return late > harmless_lateness_ns ? late : 0;
  }

  std::vector<Entry> entries;
  LaunchGap usual;
  float majority_length = 0;
};

/// Sums one rank's excess by round. Its gaps must come in order of time.
class RankExcess {
 public:
  RankExcess(const Rounds& rounds, std::span<double> row) : rounds_(rounds), row_(row), longest_(row.size()) {}

  /// Lateness lasts through many launches. It counts once in a round: at its longest gap, where hosts wait.
  void add(Time end, float length, float excess, float lateness) {
    while (round_ < row_.size() && end > rounds_.cuts[round_ + 1]) ++round_;
    if (round_ == row_.size() || end <= rounds_.cuts[0]) return;
    row_[round_] += excess;
    pieces_.add(std::max(excess, lateness));
    if (length > longest_[round_].length) longest_[round_] = {length, std::max(0.F, lateness - excess)};
  }

  /// Returns the two largest pieces together.
  double finish() && {
    for (std::size_t round = 0; round < row_.size(); ++round) row_[round] += longest_[round].further_excess;
    return pieces_.sum();
  }

 private:
  struct LongestGap {
    float length = 0;
    float further_excess = 0;
  };

  const Rounds& rounds_;
  std::span<double> row_;
  std::vector<LongestGap> longest_;
  TwoLargest pieces_;
  std::size_t round_ = 0;
};

using GapPools = std::map<GapKey, GapPool>;

/// Ranks of a role mostly make the same calls in the same order. So the pool that the rank before had at the same place
/// is tried before a search.
class PoolFinder {
 public:
  explicit PoolFinder(GapPools& pools) : pools_(pools) {}

  void begin_rank() { next_ = 0; }

  GapPool& next(const GapKey& key) {
    if (next_ == recent_.size()) recent_.emplace_back();
    auto& [recent_key, pool] = recent_[next_++];
    if (pool == nullptr || recent_key != key) pool = &pools_[recent_key = key];
    return *pool;
  }

 private:
  GapPools& pools_;
  std::vector<std::pair<GapKey, GapPool*>> recent_;
  std::size_t next_ = 0;
};

/// Each pool is filled and closed by one process, and then known to all.
GapPools close_in_team(const Team& team, GapPools own) {
  std::vector<GapPools> outgoing(team.size());
  while (!own.empty()) outgoing[own.begin()->first.op / 2 % team.size()].insert(own.extract(own.begin()));
  for (const GapPools& pools : deal(team, std::move(outgoing))) {
    for (const auto& [key, pool] : pools) own[key].add(pool);
  }
  for (auto& [key, pool] : own) pool.close();
  return reduce(team, std::move(own), [](GapPools& all, GapPools& next) { all.merge(next); });
}

GapPools pool_gaps(const Job& job, const Splits& splits, const std::vector<std::size_t>& places) {
  GapPools pools;
  PoolFinder finder(pools);
  for (const std::size_t place : places) {
    finder.begin_rank();
    for_each_gap(job, job.ranks[place], splits,
                 [&](const GapKey& key, const LaunchGap& gap, Time) { finder.next(key).add(gap); });
  }
  if (!job.team->is_alone()) return close_in_team(*job.team, std::move(pools));
  for (auto& [key, pool] : pools) pool.close();
  return pools;
}

}  // namespace

Work measure_launch_gaps(const Job& job, const Clocks& clocks, const Splits& splits, const Rounds& rounds,
                         const std::vector<PeerGroup>& groups) {
  Work work{.by_round = RoundTable(job.ranks.size(), std::vector<double>(rounds.count())),
            .ranks = std::vector<RankTimes>(job.ranks.size())};
  const bool clocks_are_exact = clocks.error_bound().has_value();
  const auto measure_group = [&](std::size_t index) {
    GapPools pools = pool_gaps(job, splits, groups[index].peers);
    PoolFinder finder(pools);
    for (const std::size_t place : groups[index].judged) {
      finder.begin_rank();
      RankExcess excess(rounds, work.by_round[place]);
      for_each_gap(job, job.ranks[place], splits, [&](const GapKey& key, const LaunchGap& gap, Time end) {
        const GapPool& pool = finder.next(key);
        excess.add(clocks.to_job(place, end), gap.length, pool.excess_of(gap, clocks_are_exact),
                   pool.lateness_after_wait(gap));
      });
      work.ranks[place].two_longest = std::move(excess).finish();
      blank_unknown_rounds(job, place, clocks, rounds, work.by_round[place]);
    }
  };
  if (job.team->is_alone()) {
    parallel_for(groups.size(), measure_group);
  } else {  // A team's exchanges must come in order.
    for (std::size_t index = 0; index < groups.size(); ++index) measure_group(index);
  }
  share(job, work.by_round);
  share(job, work.ranks);
  return work;
}

}  // namespace hccl_diag::collectives
