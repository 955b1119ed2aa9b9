#include <algorithm>
#include <cmath>
#include <map>

#include "serving/analysis/experts.hpp"
#include "serving/analysis/statistics.hpp"

namespace hccl_diag::serving {
namespace {

/// Leaves out the casts and transposes that the same API call may launch, which would upset the pairing.
bool is_grouped_matmul(std::string_view name) {
  const bool names_a_kernel = name.find('_') != std::string_view::npos;
  return name.starts_with("aclnnGroupedMatmul") &&
         (!names_a_kernel || name.find("_GroupedMatmul") != std::string_view::npos);
}

std::string rank_label(const OperatorFile& file, const std::vector<OperatorFile>& files) {
  const bool pid_is_shared = std::ranges::any_of(
      files, [&](const OperatorFile& other) { return other.pid == file.pid && other.host != file.host; });
  return (pid_is_shared ? file.host + "-" : "") + std::to_string(file.pid);
}

}  // namespace

std::vector<RankCompute> find_expert_compute(const std::vector<OperatorFile>& files, std::size_t layer_count) {
  std::map<std::string, std::vector<double>> by_rank;
  for (const OperatorFile& file : files) {
    std::vector<double> durations;
    for (const Operator& kernel : file.kernels) {
      if (is_grouped_matmul(kernel.name)) durations.push_back(static_cast<double>(kernel.duration_ns()));
    }
    if (durations.empty()) continue;
    std::vector<double>& layers = by_rank[rank_label(file, files)];
    layers.resize(layer_count);
    for (std::size_t pair = 0; pair < durations.size() / 2; ++pair) {
      layers[pair % layer_count] += durations[2 * pair] + durations[2 * pair + 1];
    }
  }
  std::vector<RankCompute> ranks;
  ranks.reserve(by_rank.size());
  for (auto& [rank, layers] : by_rank) ranks.push_back({rank, std::move(layers)});
  return ranks;
}

std::vector<RankExchange> find_expert_exchange(const std::vector<OperatorFile>& files) {
  std::map<std::string, std::vector<double>> by_rank;
  for (const OperatorFile& file : files) {
    std::vector<double>& durations = by_rank[rank_label(file, files)];
    for (const Operator& exchange : file.communications) {
      if (exchange.name == "MoeDistributeDispatch" || exchange.name == "MoeDistributeCombine") {
        durations.push_back(static_cast<double>(exchange.duration_ns()));
      }
    }
  }
  std::vector<RankExchange> ranks;
  for (auto& [rank, durations] : by_rank) {
    if (durations.empty()) continue;
    std::sort(durations.begin(), durations.end());
    RankExchange& exchange = ranks.emplace_back(RankExchange{.rank = rank,
                                                             .mean = describe_sorted(durations).mean,
                                                             .percentile_2_5 = percentile(durations, 2.5),
                                                             .percentile_97_5 = percentile(durations, 97.5)});
    if (const std::size_t count = durations.size(); count > 1) {
      exchange.mean_margin =
          student_t_975(count - 1) * population_deviation(durations) / std::sqrt(static_cast<double>(count));
    }
  }
  return ranks;
}

}  // namespace hccl_diag::serving
