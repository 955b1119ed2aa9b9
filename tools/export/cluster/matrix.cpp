#include <fmt/format.h>

#include <map>
#include <tuple>

#include "export/cluster/overview.hpp"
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

}  // namespace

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

}  // namespace hccl_diag::cluster
