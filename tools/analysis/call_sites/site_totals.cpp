#include "analysis/call_sites/site_totals.hpp"

#include <map>
#include <string_view>
#include <tuple>

#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

std::vector<SiteTotal> totals_by_call_site(const Job& job, const RankSet& ranks) {
  const Splits splits(job, align_clocks(job));
  std::map<std::tuple<std::string_view, std::string_view, std::uint64_t, OpKind>, SiteTotal> totals;
  for (const RankRecord& rank : job.ranks) {
    if (!ranks.contains(rank.rank)) continue;
    // Each rank numbers its sites itself.
    std::map<std::pair<std::uint32_t, OpKind>, SiteTotal*> by_number;
    for_each_call(rank, [&](const CallRef& ref) {
      const Shape& shape = rank.shape_of(*ref.call);
      SiteTotal*& total = by_number[{ref.call->call_site, shape.kind}];
      if (total == nullptr) {
        const CallSite& site = rank.call_sites[ref.call->call_site];
        total = &totals.try_emplace({site.module, site.build_id, site.offset, shape.kind}, SiteTotal{site, shape.kind})
                     .first->second;
      }
      total->calls += 1;
      total->bytes += shape.bytes;
      if (ref.call->state == CallState::launch_only) total->launch += static_cast<double>(ref.call->duration());
      const CallSplit& split = splits.of(rank, ref);
      total->wait += split.wait;
      total->transfer += split.transfer;
    });
  }

  std::vector<SiteTotal> result;
  result.reserve(totals.size());
  for (auto& [key, total] : totals) result.push_back(std::move(total));
  return result;
}

}  // namespace hccl_diag::collectives
