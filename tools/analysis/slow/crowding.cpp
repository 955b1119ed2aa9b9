#include "analysis/slow/crowding.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "analysis/counters/counter_totals.hpp"

namespace hccl_diag::collectives {

void excuse_crowded_ranks(const Job& job, SlowAnalysis& slow) {
  std::vector<Straggler>& culprits = slow.stragglers.culprits;
  const std::vector<Straggler> suspects = std::exchange(culprits, {});
  for (std::size_t index = 0; index < suspects.size(); ++index) {
    if (slow.causes[index].is_crowding()) {
      slow.crowded_out.push_back(job.ranks[suspects[index].place].rank);
    } else {
      culprits.push_back(suspects[index]);
    }
  }
  std::erase_if(slow.causes, std::mem_fn(&Diagnosis::is_crowding));
  std::ranges::sort(slow.crowded_out);
}

void excuse_crowded_links(const Job& job, std::vector<SlowLink>& links) {
  if (links.empty()) return;
  std::map<Rank, double> queued;
  for (const CounterTotals& totals : total_counters(job)) queued[totals.rank] = totals.usage.run_queue;
  std::erase_if(links, [&](const SlowLink& link) {
    if (link.link != Link::unknown) return false;  // Only a device tells the kind of link, and it has its own times.
    const std::vector<Rank> ranks = link.comm ? job.communicators[*link.comm].members : std::vector{link.from, link.to};
    return std::ranges::all_of(ranks, [&](Rank rank) { return link.cost < uneven_share_of_queue * queued[rank]; });
  });
}

double crowding_factor(const Job& job) {
  Usage all;
  for (const CounterTotals& totals : total_counters(job)) all.add(totals.usage);
  return all.cpu > 0 && all.run_queue > 0 ? 1 + all.run_queue / all.cpu : 1;
}

}  // namespace hccl_diag::collectives
