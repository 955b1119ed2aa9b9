#include "analysis/slow/slack.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "job/held_ranks.hpp"
#include "job/timing/quantile.hpp"

namespace hccl_diag::collectives {
namespace {

std::vector<CommIndex> comms_with_messages(const RankRecord& rank) {
  std::vector<CommIndex> comms;
  for (const Membership& member : rank.memberships) {
    if (!member.point_to_point.empty()) comms.push_back(member.comm);
  }
  return comms;
}

}  // namespace

std::vector<std::size_t> number_pipelines(const Job& job) {
  // Disjoint sets of the ranks and, after them, the communicators.
  std::vector<std::size_t> parents(job.ranks.size() + job.communicators.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::size_t node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  const std::vector<std::vector<CommIndex>> comms = ask_holders(job, comms_with_messages);
  for (std::size_t place = 0; place < comms.size(); ++place) {
    for (const CommIndex comm : comms[place]) parents[root_of(place)] = root_of(comms.size() + comm);
  }
  std::vector<std::size_t> numbers(comms.size());
  for (std::size_t place = 0; place < numbers.size(); ++place) numbers[place] = root_of(place);
  return numbers;
}

double slack_used(const Work& work, const Rounds& rounds, const PeerGroup& group, std::size_t place) {
  if (work.message_waits.empty()) return 0;
  std::vector<double> savings;
  for (const std::size_t peer : group.peers) {
    if (work.pipelines[peer] == work.pipelines[place]) continue;
    double& saving = savings.emplace_back();
    for (std::size_t round = 0; round < rounds.count(); ++round) {
      if (std::isnan(work.by_round[peer][round] + work.by_round[place][round])) continue;
      saving += work.message_waits[peer][round] - work.message_waits[place][round];
    }
  }
  // The upper median: the pipelines of its tensor group are held back with it, and may be nearly half of the others.
  return savings.empty() ? 0 : std::max(0.0, nth_smallest(savings, savings.size() / 2));
}

}  // namespace hccl_diag::collectives
