#include "export/cluster/groups.hpp"

#include <algorithm>
#include <set>

#include "formats/ascend/files/op_name.hpp"
#include "io/input/text.hpp"
#include "job/disjoint_sets.hpp"

namespace hccl_diag::cluster {
namespace {

using collectives::DisjointSets;

void join_all(DisjointSets& sets, const Ranks& ranks) {
  for (const std::int32_t rank : ranks) sets.join(rank, ranks.front());
}

bool has_two_in_one_set(DisjointSets& sets, const Ranks& ranks) {
  std::set<std::size_t> seen;
  return std::ranges::any_of(ranks, [&](std::int32_t rank) { return !seen.insert(sets.find(rank)).second; });
}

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
  std::size_t rank_count = 0;
  for (const GroupRow& group : groups) {
    for (const std::int32_t rank : group.members) rank_count = std::max<std::size_t>(rank_count, rank + 1);
  }
  DisjointSets pipelines(rank_count);
  bool has_pipelines = false;
  for (const GroupRow& group : groups) {
    if (!group.key.p2p || !lower_case(group.role).starts_with("pp")) continue;
    join_all(pipelines, group.members);
    has_pipelines = true;
  }
  if (!has_pipelines) return {};

  DisjointSets stage_sets(rank_count);
  std::set<std::int32_t> staged_ranks;
  for (const GroupRow& group : groups) {
    if (group.key.p2p || has_two_in_one_set(pipelines, group.members)) continue;
    join_all(stage_sets, group.members);
    staged_ranks.insert(group.members.begin(), group.members.end());
  }
  std::vector<Ranks> stages;
  std::map<std::size_t, std::size_t> stage_of_set;
  for (const std::int32_t rank : staged_ranks) {
    const auto [stage, is_new] = stage_of_set.try_emplace(stage_sets.find(rank), stages.size());
    if (is_new) stages.emplace_back();
    stages[stage->second].push_back(rank);
  }
  return stages;
}

}  // namespace hccl_diag::cluster
