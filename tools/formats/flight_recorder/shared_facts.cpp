#include "formats/flight_recorder/shared_facts.hpp"

#include <algorithm>
#include <numeric>

#include "job/matching.hpp"

namespace hccl_diag::collectives {

// Where a buffer has lost its oldest entries, nothing counts from the start. The last finished op that needed every
// member is then the one that all are known to share, so it becomes number 1.
void number_torchcomms_ops(std::map<Rank, SourcedDump>& dumps) {
  const bool lacks_start = std::ranges::any_of(dumps, [](const auto& one) { return one.second.dump.has_lost_entries; });
  for (auto& [rank, sourced] : dumps) {
    if (sourced.dump.backend != Backend::torchcomms) continue;
    std::vector<DumpEntry>& entries = sourced.dump.entries;
    std::map<std::string, const DumpEntry*> first;
    for (const DumpEntry& entry : entries) {
      if (lacks_start && entry.completed && synchronizes(entry.shape, Timing::completion)) first[entry.group] = &entry;
    }
    std::map<std::pair<std::string, bool>, std::uint64_t> counts;
    std::vector<DumpEntry> numbered;
    for (const DumpEntry& entry : entries) {
      const auto start = first.find(entry.group);
      if (lacks_start && entry.completed && (start == first.end() || &entry < start->second)) continue;
      DumpEntry& copy = numbered.emplace_back(entry);
      const std::uint64_t number = ++counts[{entry.group, entry.is_message}];
      copy.collective_number = entry.is_message ? 0 : number;
      copy.message_number = entry.is_message ? number + (lacks_start ? 1 : 0) : 0;
    }
    entries = std::move(numbered);
  }
}

SharedFacts::SharedFacts(const std::map<Rank, SourcedDump>& dumps) {
  find_members(dumps);
  for (const auto& [rank, sourced] : dumps) {
    const Dump& dump = sourced.dump;
    if (dump.backend != Backend::other) backend_ = dump.backend;
    std::map<std::string_view, std::vector<const DumpEntry*>> entries;
    for (const DumpEntry& entry : dump.entries) {
      entries[entry.group].push_back(&entry);
      tells_starts_ = tells_starts_ || entry.started;
      period_.include(entry.created);
    }
    for (const auto& [name, own] : dump.groups) tally(dump, name, entries[name]);
  }
}

SharedFacts::Key SharedFacts::key_of(const Dump& dump, const std::string& name) const {
  const std::vector<Rank>& listed = dump.groups.at(name).members;
  return {name, listed.empty() ? members_by_name_.at(name) : listed};
}

// A group that no dump describes consists of the ranks that use it, and the default group of all.
void SharedFacts::find_members(const std::map<Rank, SourcedDump>& dumps) {
  std::map<std::string, std::vector<Rank>> users;
  std::optional<std::string> default_group;
  for (const auto& [rank, sourced] : dumps) {
    world_size_ = std::max({world_size_, rank + 1, sourced.dump.least_world_size});
    for (const auto& [name, own] : sourced.dump.groups) {
      users[name].push_back(rank);
      if (!own.members.empty()) members_by_name_.try_emplace(name, own.members);
      if (!default_group && own.description == "default_pg") default_group = name;
    }
  }
  if (default_group) {
    std::vector<Rank>& everyone = users[*default_group] = std::vector<Rank>(world_size_);
    std::iota(everyone.begin(), everyone.end(), 0);
  }
  members_by_name_.merge(users);
}

void SharedFacts::tally(const Dump& dump, const std::string& name, const std::vector<const DumpEntry*>& entries) {
  const DumpGroup& own = dump.groups.at(name);
  const auto [found, is_new] = groups_.try_emplace(key_of(dump, name));
  SharedGroup& group = found->second;
  if (is_new) group.members = found->first.second;
  if (group.description.empty()) group.description = own.description;
  if (own.counts && own.counts->enqueued != 0) {
    group.most_completed = std::max(group.most_completed, own.counts->completed);
    group.least_enqueued = std::min(group.least_enqueued, own.counts->enqueued);
  }

  std::uint64_t listed = 0;
  for (const DumpEntry* entry : entries) {
    const OpKind kind = entry->shape.kind;
    group.has_messages = group.has_messages || entry->is_message;
    group.has_batches = group.has_batches || (kind == OpKind::batch_send_receive && !entry->is_whole_batch);
    if (entry->is_message) continue;
    group.has_known_collectives = group.has_known_collectives || kind != OpKind::unknown;
    listed = std::max(listed, entry->collective_number);
    if (entry->completed) group.highest_completed = std::max(group.highest_completed, entry->collective_number);
  }
  group.highest_listed = std::max(group.highest_listed, listed);
  // Gloo's counts include messages.
  const std::uint64_t issued = std::max(listed, own.counts && dump.backend != Backend::gloo ? own.counts->enqueued : 0);
  if (issued != 0) group.issued_by_all = std::min(group.issued_by_all, issued);
}

}  // namespace hccl_diag::collectives
