#include "bench/jobs/job_plan.hpp"

#include <algorithm>
#include <array>

#include "bench/jobs/dice.hpp"
#include "io/error.hpp"

namespace hccl_diag::generator {
namespace {

constexpr std::array<std::string_view, 8> fault_names = {"straggler", "stutter", "slow-link", "killed",
                                                         "frozen",    "stalled", "skipped",   "other-count"};
constexpr std::uint64_t most_ranks = 16'384;

}  // namespace

std::string_view name_of(FaultKind kind) { return fault_names.at(static_cast<std::size_t>(kind)); }

std::optional<FaultKind> fault_named(std::string_view name) {
  const auto found = std::ranges::find(fault_names, name);
  if (found == fault_names.end()) return std::nullopt;
  return static_cast<FaultKind>(found - fault_names.begin());
}

std::vector<Rank> JobPlan::link_peers(Rank rank) const {
  const std::uint32_t stage_size = tensor * data;
  std::vector<Rank> peers;
  if (tensor > 1) peers.push_back(rank - rank % tensor + (rank + 1) % tensor);
  if (data > 1) peers.push_back(rank - rank % stage_size + (rank + tensor) % stage_size);
  if (stage_of(rank) > 0) peers.push_back(rank - stage_size);
  if (stage_of(rank) + 1 < pipeline) peers.push_back(rank + stage_size);
  return peers;
}

void check(const JobPlan& plan) {
  const double ranks = 1.0 * plan.tensor * plan.data * plan.pipeline;
  if (ranks < 2 || ranks > most_ranks) fail("a job has 2 to {} ranks, not {}", most_ranks, ranks);
  if (std::min({plan.ranks_per_host, plan.steps, plan.microbatches, plan.layers}) == 0) {
    fail("ranks per host, steps, microbatches and layers must each be at least 1");
  }
  for (const Fault& fault : plan.faults) {
    if (fault.rank >= plan.ranks()) fail("the job has no rank {}", fault.rank);
    if (fault.step >= plan.steps) fail("the job has no step {}", fault.step);
    if (!(fault.factor > 0)) fail("a fault's factor must be above 0");
    if (fault.kind == FaultKind::slow_link && std::ranges::count(plan.link_peers(fault.rank), fault.peer) == 0) {
      fail("rank {} sends nothing to rank {}", fault.rank, fault.peer);
    }
  }
}

Fault seeded_fault(const JobPlan& plan, FaultKind kind, std::optional<Rank> rank) {
  check(plan);
  Dice dice(Dice::fault, {plan.seed, plan.faults.size()});
  Fault fault{.kind = kind, .rank = rank.value_or(dice.below(plan.ranks()))};
  if (causes_hang(kind)) {
    fault.step = plan.steps / 2 + dice.below(plan.steps - plan.steps / 2);
    fault.position = dice.below(UINT32_MAX);
  } else if (kind == FaultKind::slow_link) {
    const std::vector<Rank> peers = plan.link_peers(fault.rank);
    fault.peer = peers[dice.below(peers.size())];
    fault.factor = dice.between(5, 10);
  } else {
    fault.factor = kind == FaultKind::straggler ? dice.between(1.3, 2) : dice.between(6, 15);
  }
  return fault;
}

}  // namespace hccl_diag::generator
