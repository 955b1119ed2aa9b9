#include "analysis/breakdown/kernels.hpp"

#include <algorithm>
#include <unordered_map>

namespace hccl_diag::collectives {
namespace {

/// Healthy cards of one model differ by a few percent, through their clocks and temperatures.
constexpr double clearly_slower = 1.05;
/// A kernel whose extra time is less of the rank's compute explains nothing.
constexpr double least_share_of_compute = 0.005;

double mean_run(const KernelTotal& total) { return static_cast<double>(total.time) / static_cast<double>(total.count); }

}  // namespace

KernelTotals kernel_totals_of(const RankRecord& rank) {
  std::unordered_map<NameId, KernelTotal> by_id;
  for (const Track& track : rank.tracks) {
    for (const auto& [name, total] : track.merged_kernels) by_id[name] += total;
    for (const Span& span : track.spans) {
      if (span.kind != SpanKind::compute || span.name == NameId::none || span.end < span.begin) continue;
      by_id[span.name] += KernelTotal::of_one(span.end - span.begin);
    }
  }
  KernelTotals totals;
  for (const auto& [name, total] : by_id) totals[std::string(rank.name(name))] += total;
  return totals;
}

std::vector<std::pair<std::string, KernelTotal>> top_kernels(const KernelTotals& totals, std::size_t limit) {
  std::vector<std::pair<std::string, KernelTotal>> top(totals.begin(), totals.end());
  std::ranges::stable_sort(top, std::greater(), [](const auto& kernel) { return kernel.second.time; });
  top.resize(std::min(top.size(), limit));
  return top;
}

std::vector<SlowKernel> slower_kernels(const Job& job, Rank rank, std::span<const Rank> peers) {
  const RankRecord* record = job.find_rank(rank);
  if (record == nullptr) return {};
  const KernelTotals own = kernel_totals_of(*record);
  std::map<std::string, std::vector<double>> peer_means;
  for (const Rank peer : peers) {
    const RankRecord* other = job.find_rank(peer);
    if (other == nullptr || other == record) continue;
    for (const auto& [name, total] : kernel_totals_of(*other)) peer_means[name].push_back(mean_run(total));
  }
  double compute = 0;
  for (const auto& [name, total] : own) compute += static_cast<double>(total.time);

  std::vector<SlowKernel> slower;
  for (const auto& [name, total] : own) {
    std::vector<double>& means = peer_means[name];
    if (means.empty()) continue;
    std::ranges::sort(means);
    const SlowKernel kernel{name, total.count, mean_run(total),
                            (means[(means.size() - 1) / 2] + means[means.size() / 2]) / 2};
    if (kernel.mean > means.back() && kernel.mean > clearly_slower * kernel.peers_mean &&
        kernel.extra_time() >= least_share_of_compute * compute) {
      slower.push_back(kernel);
    }
  }
  std::ranges::stable_sort(slower, std::greater(), &SlowKernel::extra_time);
  return slower;
}

}  // namespace hccl_diag::collectives
