#include "formats/ascend/files/link_statistics.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "formats/ascend/files/timed_ops.hpp"

namespace hccl_diag::ascend {

Link link_between(const OpKey& key, std::int64_t source, std::int64_t target) {
  const std::int32_t from = rank_or_none(source);
  return {.key = key, .source = from, .target = rank_or_none(target) < 0 ? from : rank_or_none(target)};
}

std::vector<Link> link_statistics(const std::vector<Link>& per_op, TextPool& text,
                                  std::string (*type_of)(std::string_view)) {
  using Kind = std::tuple<std::string_view, bool, std::string_view, std::string, std::int32_t, std::int32_t>;
  std::map<Kind, std::vector<std::pair<double, const Link*>>> by_kind;
  for (const Link& link : per_op) {
    const OpKey& key = link.key;
    by_kind[{key.step, key.p2p, key.group, type_of(key.name), link.source, link.target}].emplace_back(
        rounded_ratio(link.megabytes, link.ms), &link);
  }

  std::vector<Link> statistics;
  for (auto& [kind, ops] : by_kind) {
    std::stable_sort(ops.begin(), ops.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
    const std::string& type = std::get<std::string>(kind);
    const auto add = [&](std::string_view statistic, const Link& picked) -> Link& {
      Link& link = statistics.emplace_back(picked);
      link.op_name = picked.key.name;
      link.key.name = text.intern(type + std::string(statistic));
      return link;
    };
    add("-top1", *ops.front().second);
    add("-middle", *ops[ops.size() / 2].second);
    for (std::size_t from_end = 1; from_end <= std::min<std::size_t>(ops.size(), 3); ++from_end) {
      add("-bottom" + std::to_string(from_end), *ops[ops.size() - from_end].second);
    }
    Link& total = add("-total", *ops.front().second);
    total.op_name = {};
    for (std::size_t index = 1; index < ops.size(); ++index) {
      total.megabytes += ops[index].second->megabytes;
      total.ms += ops[index].second->ms;
    }
  }
  return statistics;
}

}  // namespace hccl_diag::ascend
