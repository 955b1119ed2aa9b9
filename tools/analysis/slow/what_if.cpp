#include "analysis/slow/what_if.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

/// Each price takes a replay, so further stragglers are priced together.
constexpr std::size_t most_priced_alone = 12;

float as_recorded(const ReplayNode& node, std::size_t /*rank*/) { return node.work; }

double mean_of(std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

}  // namespace

WhatIf::WhatIf(const ExecutionGraph& graph, const Peers& peers, Comparison& comparison, std::size_t sync_point_count)
    : graph_(graph),
      job_(graph.job()),
      peers_(peers),
      comparison_(comparison),
      replay_(std::move(comparison.tracks), sync_point_count),
      recorded_(replay_.run(as_recorded)) {}

std::vector<char> WhatIf::mark(std::span<const Straggler> stragglers) const {
  std::vector<char> marked(job_.ranks.size());
  for (const Straggler& straggler : stragglers) marked[job_.index_of(*job_.find_rank(straggler.rank))] = 1;
  return marked;
}

double WhatIf::with_fixed(std::span<const Straggler> stragglers) const {
  if (stragglers.empty()) return recorded_;
  const std::vector<char> fixed = mark(stragglers);
  return replay_.run(
      [&](const ReplayNode& node, std::size_t rank) { return fixed[rank] != 0 ? node.usual_work : node.work; });
}

// Ranks with about the same excess may be late at the same moments. Each then hides the others, and only fixing all of
// them wins the time.
void WhatIf::price(std::vector<Straggler>& stragglers) const {
  const auto set_cost = [](std::span<Straggler> some, double cost) {
    std::vector<Rank> ranks;
    for (const Straggler& one : some) ranks.push_back(one.rank);
    std::ranges::sort(ranks);
    for (Straggler& one : some) std::tie(one.cost, one.together) = std::pair(std::max(0.0, cost), ranks);
  };
  std::size_t replays = 0;
  for (std::span<Straggler> rest = stragglers; !rest.empty();) {
    const auto is_alike = [&](const Straggler& one) { return one.excess >= major_part * rest.front().excess; };
    const std::span<Straggler> alike(
        rest.begin(), replays++ < most_priced_alone ? std::ranges::find_if_not(rest, is_alike) : rest.end());
    rest = rest.subspan(alike.size());
    const double joint = recorded_ - with_fixed(alike);
    const bool is_priced_alone = alike.size() > 1 && replays + alike.size() <= most_priced_alone;
    double separate = 0;
    for (std::size_t at = 0; is_priced_alone && at < alike.size(); ++at, ++replays) {
      set_cost(alike.subspan(at, 1), recorded_ - with_fixed(alike.subspan(at, 1)));
      separate += alike[at].cost;
    }
    if (!is_priced_alone || separate < major_part * joint) set_cost(alike, joint);
  }
}

double WhatIf::gain_of(const SlowLink& link) const {
  std::vector<float> saved(graph_.ops().size() + 1);
  for (const auto& [op, time] : link.added_by_op) saved[op] = std::max(saved[op], time);
  return recorded_ - replay_.run(as_recorded, [&](const ReplayNode& node) {
    return std::max(0.F, node.transfer - saved[std::min<std::size_t>(node.waits_for, saved.size() - 1)]);
  });
}

std::vector<double> WhatIf::work_of_groups(double (*typical)(std::vector<double>&)) const {
  std::vector<double> by_rank(job_.ranks.size());
  for (const std::vector<std::size_t>& group : peers_.groups) {
    std::vector<double> works(group.size());
    std::ranges::transform(group, works.begin(), [&](std::size_t rank) { return comparison_.ranks[rank].work; });
    const double work = typical(works);
    for (const std::size_t rank : group) by_rank[rank] = work;
  }
  return by_rank;
}

Finding WhatIf::heavy_stages() const {
  const std::vector<double> work = work_of_groups(punctual<double>);
  const double usual = median(work);
  Finding finding{.kind = Finding::Kind::stage};
  std::vector<float> scale(work.size(), 1);
  for (std::size_t rank = 0; rank < work.size(); ++rank) {
    if (usual == 0 || work[rank] < least_speedup * usual) continue;
    scale[rank] = static_cast<float>(usual / work[rank]);
    finding.ranks.push_back(job_.ranks[rank].rank);
  }
  if (finding.ranks.empty()) return finding;
  finding.gain =
      recorded_ - replay_.run([&](const ReplayNode& node, std::size_t rank) { return node.work * scale[rank]; });
  return finding;
}

Finding WhatIf::uneven_work(const Outliers& outliers) const {
  Finding finding{.kind = Finding::Kind::uneven_work};
  // Where most ranks are slow, they are their own median. The few that are not show what the work needs.
  std::vector<float> scale(job_.ranks.size(), 1);
  const std::vector<char> is_fixed = mark(outliers.slow);
  for (const std::vector<std::size_t>& group : peers_.groups) {
    const auto is_fast = [&](std::size_t rank) { return std::ranges::count(outliers.fast, rank) != 0; };
    std::vector<double> shares;
    for (const std::size_t rank : group) {
      if (is_fast(rank)) shares.push_back(comparison_.ranks[rank].work / comparison_.ranks[rank].usual_work);
    }
    for (const std::size_t rank : group) {
      if (shares.empty() || is_fast(rank) || is_fixed[rank] != 0) continue;
      scale[rank] = static_cast<float>(mean_of(shares));
      finding.ranks.push_back(job_.ranks[rank].rank);
    }
  }
  std::ranges::sort(finding.ranks);
  finding.gain = with_fixed(outliers.slow) - replay_.run([&](const ReplayNode& node, std::size_t rank) {
    return std::min(node.work, node.usual_work * scale[rank]);
  });
  return finding;
}

double WhatIf::sharing_gain(const Outliers& outliers) const {
  // The mean of a straggler's peers holds a part of its excess, which is not theirs to share.
  std::vector<char> has_straggler = mark(outliers.slow);
  for (const std::vector<std::size_t>& group : peers_.groups) {
    const bool any = std::ranges::any_of(group, [&](std::size_t rank) { return has_straggler[rank] != 0; });
    for (const std::size_t rank : group) has_straggler[rank] = any ? 1 : 0;
  }
  return with_fixed(outliers.slow) - replay_.run([&](const ReplayNode& node, std::size_t rank) {
    return has_straggler[rank] != 0 ? std::min(node.mean_work, node.usual_work) : node.mean_work;
  });
}

double WhatIf::balancing_gain() const {
  std::vector<double> work = work_of_groups(mean_of);
  const double mean = mean_of(work);
  std::vector<float> scale(work.size(), 1);
  for (std::size_t rank = 0; rank < work.size() && peers_.has_stages(); ++rank) {
    if (work[rank] > 0) scale[rank] = static_cast<float>(mean / work[rank]);
  }

  // Ops are of one kind if they move as much data in the same way among as many ranks.
  std::map<std::tuple<OpKind, std::uint64_t, std::uint32_t>, std::uint32_t> kinds;
  std::vector<std::uint32_t> kind_of_op;
  kind_of_op.reserve(graph_.ops().size());
  for (const MatchedOp& op : graph_.ops()) {
    const Shape& shape = graph_.member(op, 0).shape();
    kind_of_op.push_back(kinds.try_emplace({shape.kind, shape.bytes, op.member_count}, kinds.size()).first->second);
  }
  std::vector<std::vector<float>> transfers(kinds.size());
  const auto has_transfer = [&](const ReplayNode& node) {
    return node.waits_for < kind_of_op.size() && node.transfer > 0;
  };
  for (const ReplayNode& node : replay_.nodes()) {
    if (has_transfer(node)) transfers[kind_of_op[node.waits_for]].push_back(node.transfer);
  }
  std::vector<float> usual(transfers.size());
  std::ranges::transform(transfers, usual.begin(), [](std::vector<float>& all) { return median(std::move(all)); });

  return recorded_ - replay_.run([&](const ReplayNode& node, std::size_t rank) { return node.mean_work * scale[rank]; },
                                 [&](const ReplayNode& node) {
                                   return has_transfer(node) ? usual[kind_of_op[node.waits_for]] : node.transfer;
                                 });
}

}  // namespace hccl_diag::collectives
