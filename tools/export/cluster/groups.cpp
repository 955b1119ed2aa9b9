#include "export/cluster/groups.hpp"

#include <algorithm>
#include <set>

#include "formats/ascend/files/op_name.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::cluster {
namespace {

/// Sets of ranks that merge when they share a rank.
class RankSets {
 public:
  void join(const Ranks& ranks) {
    for (const std::int32_t rank : ranks) parents_.try_emplace(rank, rank);
    for (const std::int32_t rank : ranks) {
      const std::int32_t a = root_of(rank);
      const std::int32_t b = root_of(ranks.front());
      parents_[std::max(a, b)] = std::min(a, b);
    }
  }

  bool empty() const { return parents_.empty(); }

  bool holds_two_in_one_set(const Ranks& ranks) {
    std::set<std::int32_t> roots;
    return std::any_of(ranks.begin(), ranks.end(), [&](std::int32_t rank) {
      return parents_.contains(rank) && !roots.insert(root_of(rank)).second;
    });
  }

  std::vector<Ranks> sets() {
    std::map<std::int32_t, Ranks> by_root;
    for (const auto& [rank, parent] : parents_) by_root[root_of(rank)].push_back(rank);
    std::vector<Ranks> sets;
    sets.reserve(by_root.size());
    for (auto& [root, ranks] : by_root) sets.push_back(std::move(ranks));
    return sets;
  }

 private:
  std::int32_t root_of(std::int32_t rank) {
    while (parents_[rank] != rank) rank = parents_[rank] = parents_[parents_[rank]];
    return rank;
  }

  std::map<std::int32_t, std::int32_t> parents_;
};

}  // namespace

std::string tuple_text(const Ranks& ranks, Form form) {
  std::string text;
  for (const std::int32_t rank : ranks)
    text.append(text.empty() ? "" : form == Form::text ? ", " : ",").append(std::to_string(rank));
  return "(" + text + (ranks.size() == 1 && form == Form::text ? ",)" : ")");
}

void Groups::mention(const ascend::OpKey& op, std::int32_t rank) {
  const GroupKey key = GroupKey::of(op);
  auto group = mentioned_by_.find(key);
  if (group == mentioned_by_.end())
    group = mentioned_by_.emplace(GroupKey{key.p2p, text_.intern(key.id)}, Ranks()).first;
  if (group->second.empty() || group->second.back() != rank) group->second.push_back(rank);
}

void Groups::add(const ascend::Profile& profile) {
  for (const ascend::Op& op : profile.ops) mention(op.key, profile.facts.rank);
  for (const ascend::Link& link : profile.links) mention(link.key, profile.facts.rank);
  for (const ascend::ParallelGroup& group : profile.facts.groups) {
    parallel_groups_.try_emplace(ascend::group_id_of(group.label), group).first->second.from_database |=
        group.from_database;
  }
}

std::vector<GroupRow> Groups::rows(Form form) const {
  std::vector<GroupRow> rows;
  for (const auto& [key, ranks] : mentioned_by_) {
    GroupRow& row = rows.emplace_back(GroupRow{key, ranks});
    const auto found = parallel_groups_.find(key.id);
    if (found == parallel_groups_.end() || (form == Form::database && !found->second.from_database)) continue;
    if (!found->second.members.empty()) row.members = found->second.members;
    std::sort(row.members.begin(), row.members.end());
    row.label = found->second.label;
    row.role = found->second.role;
  }
  return rows;
}

Ranks Groups::members_in_databases(std::string_view id) const {
  const auto found = parallel_groups_.find(id);
  if (found == parallel_groups_.end() || !found->second.from_database) return {};
  Ranks members = found->second.members;
  std::sort(members.begin(), members.end());
  return members;
}

std::vector<Ranks> pipeline_stages(const std::vector<GroupRow>& groups) {
  RankSets pipelines;
  for (const GroupRow& group : groups) {
    if (group.key.p2p && lower_case(group.role).starts_with("pp")) pipelines.join(group.members);
  }
  if (pipelines.empty()) return {};
  RankSets stages;
  for (const GroupRow& group : groups) {
    if (!group.key.p2p && !pipelines.holds_two_in_one_set(group.members)) stages.join(group.members);
  }
  return stages.sets();
}

}  // namespace hccl_diag::cluster
