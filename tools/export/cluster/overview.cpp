#include "export/cluster/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/output/human.hpp"

namespace hccl_diag::cluster {

void Overview::add(const ascend::Profile& profile) {
  groups.add(profile);
  ranks.push_back(profile.facts);
  ranks.back().groups = {};
  for (ascend::Link link : profile.links) {
    for (std::string_view* text : {&link.key.step, &link.key.name, &link.key.group, &link.transport, &link.op_name}) {
      *text = text_.intern(*text);
    }
    links_.push_back({profile.facts.rank, link});
  }
  op_count_ += profile.ops.size();
  if (profile.ops.empty()) ranks_without_ops_.push_back(profile.facts.rank);
}

const ascend::ParallelSizes* Overview::parallel_sizes() const {
  for (const ascend::RankFacts& rank : ranks) {
    if (rank.sizes) return &*rank.sizes;
  }
  return nullptr;
}

std::string Overview::account() const {
  Ranks present;
  for (const ascend::RankFacts& rank : ranks) present.push_back(rank.rank);
  std::set<std::int32_t> missing;
  std::set<std::string_view> communicators;
  for (std::int32_t rank = 0; rank < present.back(); ++rank) missing.insert(rank);
  for (const GroupRow& group : groups.rows(Form::text)) {
    missing.insert(group.members.begin(), group.members.end());
    communicators.insert(group.key.id);
  }
  for (const std::int32_t rank : present) missing.erase(rank);

  std::string text = fmt::format("Read {}: {} in {}.\n", format_ranks(present), counted(op_count_, "op record"),
                                 counted(communicators.size(), "communicator"));
  if (!missing.empty()) text += fmt::format("There is no profile of {}.\n", format_ranks(missing));
  if (!ranks_without_ops_.empty()) {
    text += fmt::format("There are no communication figures for {}; they need profiler level 1 or above.\n",
                        format_ranks(ranks_without_ops_));
  }
  return text;
}

}  // namespace hccl_diag::cluster
