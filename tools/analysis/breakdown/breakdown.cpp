#include "analysis/breakdown/breakdown.hpp"

#include <algorithm>
#include <memory>

#include "io/parallel.hpp"

namespace hccl_diag::collectives {
namespace {

/// A batch names no peers, so in a pipeline's own communicator they are taken to be the ranks beside it.
std::set<Rank> message_neighbours(const Job& job, const RankRecord& rank) {
  std::set<Rank> neighbours;
  // Ranks without steps or a card, such as those of an MPI solver, also exchange messages in chains and rings.
  if (rank.steps.empty() && job.timing != Timing::device) return neighbours;
  for (const Membership& member : rank.memberships) {
    const Communicator& comm = job.communicator(member);
    for (const Call& call : member.point_to_point) {
      const Shape& shape = rank.shape_of(call);
      neighbours.insert(comm.global_rank(shape.peer));
      if (shape.peer != no_rank || shape.kind != OpKind::batch_send_receive || comm.size() == job.world_size) continue;
      neighbours.insert({comm.global_rank(member.rank - 1), comm.global_rank(member.rank + 1)});
    }
  }
  neighbours.erase(no_rank);
  neighbours.erase(rank.rank);
  return neighbours;
}

Breakdown break_down_rank(const Job& job, const RankRecord& rank, const Splits& splits) {
  RankStepTimes times = step_times_of(job, rank, splits);
  Breakdown one{.idle_gaps = explain_idle_gaps(rank, times.longest_gaps), .kernels = kernel_totals_of(rank)};
  for (const auto& [number, time] : times.steps) one.steps[number] = {time, 1};
  if (!times.has_compute) times.steps.clear();
  one.ranks[rank.rank] = {times.has_compute, times.extent, times.total, std::move(times.steps),
                          message_neighbours(job, rank)};
  return one;
}

/// Returns the idle time between the two windows, which neither of them holds.
TimeParts merge_windows(RankBreakdown& own, const RankBreakdown& later) {
  own.neighbours.insert(later.neighbours.begin(), later.neighbours.end());
  if (later.extent.empty()) return {};
  if (own.extent.empty()) own.total = {};
  TimeParts between;
  if (!own.extent.empty()) between.length = static_cast<double>(Period{own.extent.end, later.extent.begin}.length());
  between.idle = between.length;
  own.has_compute = own.has_compute || later.has_compute;
  own.extent.include(later.extent);
  own.total += later.total;
  own.total += between;
  for (const auto& [number, time] : later.steps) own.steps[number] += time;
  if (!later.steps.empty()) own.steps[later.steps.begin()->first] += between;
  return between;
}

/// The ranks in order from `first`, or none if they branch. Those that were not read end a chain.
std::vector<Rank> chain_from(Rank first, const Breakdown& breakdown, std::set<Rank>& visited) {
  std::vector<Rank> chain;
  for (Rank rank = first; rank != no_rank;) {
    visited.insert(rank);
    chain.push_back(rank);
    const auto found = breakdown.ranks.find(rank);
    if (found == breakdown.ranks.end()) break;
    const std::set<Rank>& neighbours = found->second.neighbours;
    if (neighbours.size() > 2) return {};
    const auto next = std::ranges::find_if(neighbours, [&](Rank other) { return !visited.contains(other); });
    rank = next == neighbours.end() ? no_rank : *next;
  }
  return chain;
}

}  // namespace

bool Breakdown::has_compute() const {
  return std::ranges::any_of(ranks, [](const auto& rank) { return rank.second.has_compute; });
}

TimeParts Breakdown::mean() const {
  const bool with_compute = has_compute();
  StepBreakdown all;
  for (const auto& [rank, own] : ranks) {
    if (own.has_compute != with_compute) continue;
    all.sum += own.total;
    ++all.ranks;
  }
  return all.mean();
}

void Breakdown::merge(const Breakdown& other) {
  bool has_same_ranks = false;
  TimeParts between;
  for (const auto& [rank, theirs] : other.ranks) {
    const auto [own, is_new] = ranks.try_emplace(rank, theirs);
    if (!is_new) between += merge_windows(own->second, theirs);
    has_same_ranks = has_same_ranks || !is_new;
  }
  for (const auto& [number, theirs] : other.steps) {
    StepBreakdown& own = steps[number];
    own.sum += theirs.sum;
    own.ranks = has_same_ranks ? std::max(own.ranks, theirs.ranks) : own.ranks + theirs.ranks;
  }
  if (!other.steps.empty()) steps[other.steps.begin()->first].sum += between;
  for (const auto& [name, total] : other.kernels) kernels[name] += total;
  idle_gaps.insert(idle_gaps.end(), other.idle_gaps.begin(), other.idle_gaps.end());
  std::ranges::stable_sort(idle_gaps, std::greater(), [](const IdleGap& gap) { return gap.period.length(); });
  idle_gaps.resize(std::min(idle_gaps.size(), most_idle_gaps));
}

Breakdown break_down(const Job& job, const Splits& splits) {
  Breakdown breakdown;
  parallel_in_order(job.ranks.size(), [&](std::size_t index) {
    const auto one = std::make_shared<Breakdown>(break_down_rank(job, job.ranks[index], splits));
    return [&breakdown, one] { breakdown.merge(*one); };
  });
  return breakdown;
}

std::vector<PipelineStage> pipeline_stages(const Breakdown& breakdown) {
  std::vector<PipelineStage> stages;
  std::set<Rank> visited;
  for (const bool from_an_end : {true, false}) {
    for (const auto& [rank, own] : breakdown.ranks) {
      if (visited.contains(rank) || own.neighbours.empty() || (from_an_end && own.neighbours.size() != 1)) continue;
      const std::vector<Rank> chain = chain_from(rank, breakdown, visited);
      if (chain.size() < 2 || (!stages.empty() && chain.size() != stages.size())) return {};
      stages.resize(chain.size());
      for (std::size_t index = 0; index < chain.size(); ++index) {
        // Without one of its ranks, the length of a chain and the numbers of its stages are unknown.
        if (!breakdown.ranks.contains(chain[index])) return {};
        stages[index].ranks.push_back(chain[index]);
        stages[index].mean += breakdown.ranks.at(chain[index]).total;
      }
    }
  }
  for (PipelineStage& stage : stages) stage.mean = stage.mean / static_cast<double>(stage.ranks.size());
  return stages;
}

}  // namespace hccl_diag::collectives
