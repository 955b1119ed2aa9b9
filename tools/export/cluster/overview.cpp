#include "export/cluster/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "formats/ascend/files/json_keys.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::cluster {
namespace {

/// Adds up links with the same key and ranks, in the order in which they first came. Where they differ in
/// transport or op, the text form has the last one's and the database the first one's.
class LinkSums {
 public:
  explicit LinkSums(Form form) : form_(form) {}

  void add(const ascend::Link& link, bool p2p_apart) {
    const ascend::OpKey& key = link.key;
    const auto [index, is_new] = indices_.try_emplace(
        {key.step, key.name, key.group, key.p2p && p2p_apart, link.source, link.target}, links.size());
    if (is_new) return links.push_back(link);
    ascend::Link& sum = links[index->second];
    sum.megabytes += link.megabytes;
    sum.ms += link.ms;
    if (form_ == Form::database) return;
    sum.transport = link.transport;
    sum.op_name = link.op_name;
  }

  std::vector<ascend::Link> links;

 private:
  Form form_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view, bool, std::int32_t, std::int32_t>,
           std::size_t>
      indices_;
};

/// Megatron's order: tensor parallel ranks are neighbours, and pipeline stages lie furthest apart.
std::array<std::int64_t, 3> position_of(std::int64_t rank, const ascend::ParallelSizes& sizes) {
  const std::int64_t stage_size = sizes.world / sizes.pipeline;
  return {rank % stage_size / (sizes.tensor * sizes.context), rank / stage_size, rank % sizes.tensor};
}

/// Ranks from different profiler versions may have different columns. One that a rank lacks reads 0.
std::vector<double> values_under(const std::vector<std::string>& columns, const ascend::StepTable& table,
                                 const ascend::StepTable::Row& row) {
  std::vector<double> values;
  for (const std::string& column : columns) {
    const auto found = std::find(table.columns.begin(), table.columns.end(), column);
    values.push_back(
        found == table.columns.end() ? 0 : row.values[static_cast<std::size_t>(found - table.columns.begin())]);
  }
  return values;
}

}  // namespace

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

std::vector<ascend::Link> Overview::matrix(Form form, const WarningSink& warn) const {
  // As text, a group's collectives and point-to-point ops lie apart unless the same ranks have both.
  std::map<std::string_view, bool> p2p_apart;
  for (const auto& [key, members] : groups.mentioned_by()) {
    const auto collective = groups.mentioned_by().find({false, key.id});
    p2p_apart[key.id] =
        form == Form::text && collective != groups.mentioned_by().end() && collective->second != members;
  }

  std::map<std::pair<std::string_view, std::int32_t>, std::int32_t> global_ranks;
  if (form == Form::database) {
    for (const auto& [key, mentioning] : groups.mentioned_by()) {
      std::int32_t position = 0;
      for (const std::int32_t rank : groups.members_in_databases(key.id)) global_ranks[{key.id, position++}] = rank;
    }
  }
  for (const auto& [rank, link] : links_) {
    if (link.source == link.target) global_ranks.try_emplace({GroupKey::of(link.key).id, link.source}, rank);
  }

  LinkSums entries(form);
  LinkSums totals(form);
  std::size_t unmapped = 0;
  for (auto [rank, link] : links_) {
    const std::string_view group = GroupKey::of(link.key).id;
    const auto source = global_ranks.find({group, link.source});
    const auto target = global_ranks.find({group, link.target});
    if (source == global_ranks.end() || target == global_ranks.end()) {
      ++unmapped;
      link.source = link.target = -1;
      entries.add(link, p2p_apart[group]);
      continue;
    }
    link.source = source->second;
    link.target = target->second;
    entries.add(link, p2p_apart[group]);
    if (!ascend::is_summable(link.key.name)) continue;
    link.key.name = ascend::keys::total;
    link.key.group = group;
    totals.add(link, p2p_apart[group]);
  }
  if (unmapped != 0) {
    warn(fmt::format("the link matrix leaves out {} with ranks that have no profile, or no link to themselves in it",
                     counted(unmapped, "entry", "entries")));
  }
  entries.links.insert(entries.links.end(), totals.links.begin(), totals.links.end());
  return std::move(entries.links);
}

ClusterSteps Overview::steps(Form form) const {
  ClusterSteps steps;
  for (const ascend::RankFacts& rank : ranks) {
    for (const std::string& column : rank.steps.columns) {
      if (std::find(steps.columns.begin(), steps.columns.end(), column) == steps.columns.end())
        steps.columns.push_back(column);
    }
  }
  const ascend::ParallelSizes* sizes = parallel_sizes();
  steps.has_positions = sizes != nullptr && sizes->world == sizes->tensor * sizes->pipeline * sizes->data &&
                        ranks.back().rank < sizes->world;

  std::map<std::int32_t, std::string> stage_of_rank;
  for (const Ranks& stage : pipeline_stages(groups.rows(form))) {
    const std::string name = tuple_text(stage, form);
    for (const std::int32_t rank : stage) stage_of_rank[rank] = name;
  }

  std::vector<StepRow> stage_rows;
  std::map<std::pair<std::string, std::string>, std::size_t> stage_row_indices;
  for (const ascend::RankFacts& rank : ranks) {
    for (const ascend::StepTable::Row& source : rank.steps.rows) {
      StepRow& row = steps.rows.emplace_back(
          StepRow{source.step, "rank", std::to_string(rank.rank), values_under(steps.columns, rank.steps, source)});
      if (steps.has_positions) row.position = position_of(rank.rank, *sizes);
      if (stage_of_rank.empty()) continue;

      const std::string& stage = stage_of_rank.try_emplace(rank.rank, "()").first->second;
      const auto [index, is_new] = stage_row_indices.try_emplace({row.step, stage}, stage_rows.size());
      if (is_new) stage_rows.push_back({row.step, "stage", stage, row.values});
      std::vector<double>& largest = stage_rows[index->second].values;
      for (std::size_t column = 0; column < largest.size(); ++column)
        largest[column] = std::max(largest[column], row.values[column]);
    }
  }
  steps.rows.insert(steps.rows.end(), stage_rows.begin(), stage_rows.end());
  return steps;
}

}  // namespace hccl_diag::cluster
