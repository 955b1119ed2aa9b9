#include "job/timing/wake_ups.hpp"

#include <algorithm>
#include <map>

#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_wake_ups = 32;
/// A part of the run whose longest gap is well below the other parts' had no wait.
constexpr double least_share_of_long_gap = 0.7;

struct PairedLaunch {
  WakeUp times;
  Time gap = 0;  ///< The shorter of the two ranks' gaps before the launch.
};

std::vector<PairedLaunch> pair_launches(const RankRecord& first, const RankRecord& second) {
  const std::vector<CallRef> ours = calls_in_time_order(first);
  const std::vector<CallRef> theirs = calls_in_time_order(second);
  std::map<std::pair<CommIndex, OpId>, std::size_t> their_positions;
  for (std::size_t position = 0; position < theirs.size(); ++position) {
    const CommIndex comm = theirs[position].membership->comm;
    if (!theirs[position].op.is_point_to_point() && first.membership(comm) != nullptr) {
      their_positions[{comm, theirs[position].op}] = position;
    }
  }

  std::vector<PairedLaunch> launches;
  std::pair<std::size_t, std::size_t> shared = {ours.size(), theirs.size()};
  for (std::size_t position = 0; position < ours.size(); ++position) {
    const auto match = their_positions.find({ours[position].membership->comm, ours[position].op});
    if (match == their_positions.end()) continue;
    const bool in_step = position > shared.first && match->second == shared.second + (position - shared.first);
    for (std::size_t a = shared.first, b = shared.second; in_step && a < position; ++a, ++b) {
      const WakeUp times{ours[a + 1].call->begin, theirs[b + 1].call->begin};
      launches.push_back({times, std::min(times.first - ours[a].call->begin, times.second - theirs[b].call->begin)});
    }
    shared = {position, match->second};
  }
  return launches.size() >= ours.size() / 2 ? launches : std::vector<PairedLaunch>();
}

}  // namespace

std::vector<WakeUp> find_wake_ups(const RankRecord& first, const RankRecord& second) {
  const std::vector<PairedLaunch> launches = pair_launches(first, second);
  const std::size_t parts = std::min(launches.size(), most_wake_ups);
  std::vector<PairedLaunch> longest(parts);
  for (std::size_t index = 0; index < launches.size(); ++index) {
    PairedLaunch& best = longest[index * parts / launches.size()];
    if (launches[index].gap >= best.gap) best = launches[index];
  }
  std::vector<Time> gaps(parts);
  std::ranges::transform(longest, gaps.begin(), &PairedLaunch::gap);
  const double least_gap = least_share_of_long_gap * quantile(std::move(gaps), 0.9);
  std::vector<WakeUp> wake_ups;
  for (const PairedLaunch& launch : longest) {
    if (launch.gap >= least_gap) wake_ups.push_back(launch.times);
  }
  return wake_ups;
}

}  // namespace hccl_diag::collectives
