#include "formats/ascend_logs/identities.hpp"

#include <algorithm>
#include <map>

#include "formats/ascend_logs/fields.hpp"
#include "formats/ascend_logs/messages.hpp"

namespace hccl_diag::collectives::logs {
namespace {

/// Stands for the communicator of a job whose logs name none.
constexpr std::string_view unnamed = "its communicator";

bool is_of_framework(const Entry& entry) { return entry.op.counter == ReportedOp::Counter::framework; }

/// A process whose creation never ended knows the communicator only by its root.
void share_names(std::vector<Process>& processes) {
  std::map<std::string, std::string> names;
  for (const Process& process : processes) {
    for (const CommMembership& membership : process.memberships) {
      if (!membership.name.empty() && !membership.root.empty()) names[membership.root] = membership.name;
    }
  }
  for (Process& process : processes) {
    for (CommMembership& membership : process.memberships) {
      if (const auto found = names.find(membership.root); membership.name.empty() && found != names.end())
        membership.name = found->second;
      if (membership.key().empty()) membership.name = unnamed;
    }
  }
}

/// A tag holds its communicator's name, and may go on with an executor's.
std::string comm_in_tag(std::string_view tag, const Process& process) {
  std::string longest;
  for (const CommMembership& membership : process.memberships) {
    const std::string& name = membership.key();
    const std::string_view rest = after(tag, name);
    if (name.size() > longest.size() && contains(tag, name) && (rest.empty() || !is_digit(rest.front())))
      longest = name;
  }
  if (const auto id = leading_number(after(tag, "group_name_")); longest.empty() && id)
    return "group_name_" + std::to_string(*id);
  return longest.empty() && contains(tag, "hccl_world_group") ? "hccl_world_group" : longest;
}

/// The only communicator of the process that fits what the report says.
std::string comm_by_elimination(const Entry& entry, const Process& process) {
  const bool is_creation = entry.is(Report::Kind::creation_timeout) || entry.is(Report::Kind::unreachable_root);
  const CommMembership* found = nullptr;
  for (const CommMembership& membership : process.memberships) {
    const auto is_outside = [&](const Peer& peer) { return membership.size != 0 && peer.rank >= membership.size; };
    if ((entry.rank && membership.rank != entry.rank) || std::ranges::any_of(entry.peers, is_outside)) continue;
    if (is_creation && membership.is_made) continue;
    if (found != nullptr && !is_creation) return {};
    found = &membership;
  }
  return found != nullptr ? found->key() : "";
}

void name_communicators(Process& process, const std::string& only_one) {
  // The lines of a link's timeout have the tag last.
  const auto tagged = std::ranges::find_if(process.reports, [](const Entry& entry) {
    return entry.report == Report::Kind::link_timeout && !entry.tag.empty();
  });
  const std::string link_tag = tagged != process.reports.end() ? tagged->tag : "";
  for (Entry& entry : process.reports) {
    if (entry.report == Report::Kind::link_timeout && entry.tag.empty()) entry.tag = link_tag;
    if (entry.op.kind == OpKind::unknown) entry.op.kind = op_kind_of(entry.tag);
    if (entry.comm.empty()) entry.comm = comm_in_tag(entry.tag, process);
    if (entry.comm.empty()) entry.comm = comm_by_elimination(entry, process);
    if (entry.comm.empty() && process.memberships.empty() && (!is_of_framework(entry) || only_one != unnamed))
      entry.comm = only_one;
    if (!entry.members.empty() && !entry.rank) {
      const auto own = std::ranges::find(entry.members, process.rank);
      if (own != entry.members.end()) entry.rank = static_cast<Rank>(own - entry.members.begin());
      entry.size = static_cast<std::uint32_t>(entry.members.size());
    }
    if (entry.detail == "all" && process.rank != no_rank) {
      entry.rank = process.rank;
      entry.size = process.world_size;
    }
    if (entry.comm.empty() || (!entry.rank && entry.size == 0)) continue;
    CommMembership& membership = process.membership_in(entry.comm);
    if (!membership.rank) membership.rank = entry.rank;
    if (membership.size == 0) membership.size = entry.size;
    if (is_world_name(membership.name) && membership.rank && process.rank == no_rank) process.rank = *membership.rank;
  }
}

std::map<std::string, std::uint32_t> sizes_of_communicators(const std::vector<Process>& processes) {
  std::map<std::string, std::uint32_t> sizes;
  for (const Process& process : processes) {
    for (const CommMembership& membership : process.memberships)
      sizes[membership.key()] = std::max(sizes[membership.key()], membership.size);
  }
  return sizes;
}

/// Whether nothing shows that the job has ranks outside the communicator, or numbers them in another way.
bool may_be_world(const std::string& name, std::uint32_t size, const std::vector<Process>& processes) {
  std::map<Rank, std::uint32_t> pids;
  for (const Process& process : processes) {
    const auto membership = std::ranges::find(process.memberships, name, &CommMembership::key);
    if (process.world_size > size) return false;
    if (membership == process.memberships.end()) {
      if (std::ranges::any_of(process.memberships, &CommMembership::is_made)) return false;
      continue;
    }
    if (!membership->rank) continue;
    if (process.rank != no_rank && process.rank != *membership->rank) return false;
    if (process.pid != 0 && pids.try_emplace(*membership->rank, process.pid).first->second != process.pid) return false;
    // PyTorch gives a host's n-th rank its n-th card.
    if (name.starts_with("group_name_") && size != 0 && process.card.logical >= size) return false;
  }
  return true;
}

World find_world(const std::vector<Process>& processes) {
  World world;
  for (const Process& process : processes) world.size = std::max(world.size, process.world_size);
  const auto sizes = sizes_of_communicators(processes);
  std::uint32_t largest = 0;
  for (const auto& [name, size] : sizes) {
    if (is_world_name(name)) return {name, std::max(world.size, size)};
    largest = std::max(largest, size);
  }
  int tries = 8;
  for (const auto& [name, size] : sizes) {
    if (size == largest && tries-- > 0 && may_be_world(name, size, processes))
      return {name, std::max(world.size, size)};
  }
  return world;
}

/// A watchdog gives its rank in a group that it does not name. If that is every time the global rank, or the number
/// of the launcher's task, the group is the world.
void find_watchdogs_world(std::vector<Process>& processes, World& world) {
  std::vector<std::pair<Process*, Entry*>> watchdogs;
  const auto task_of = [](const Process& process) {
    return std::ranges::all_of(process.node, is_digit) ? leading_id(process.node) : std::nullopt;
  };
  for (Process& process : processes) {
    for (Entry& entry : process.reports) {
      if (!is_of_framework(entry) || !entry.comm.empty()) continue;
      if (!entry.rank || entry.rank != (process.rank != no_rank ? process.rank : task_of(process))) return;
      watchdogs.emplace_back(&process, &entry);
    }
  }
  if (watchdogs.size() < 2) return;
  if (!world.name) world.name = "group_name_0";
  for (const auto& [process, entry] : watchdogs) {
    entry->comm = *world.name;
    process->rank = *entry->rank;
  }
}

/// Processes that write to one directory are of one host, if all that tell theirs agree.
void share_servers(std::vector<Process>& processes) {
  std::map<std::string, std::set<std::string>> servers;
  for (const Process& process : processes) {
    if (process.is_plog && !process.card.server.empty()) servers[process.origin].insert(process.card.server);
  }
  for (Process& process : processes) {
    const std::set<std::string>& told = servers[process.origin];
    if (process.card.server.empty() && told.size() == 1) process.card.server = *told.begin();
  }
}

void merge_same(std::vector<Process>& processes) {
  std::vector<Process> merged;
  std::map<Rank, std::size_t> by_rank;
  std::multimap<std::uint32_t, std::size_t> by_pid;
  std::stable_partition(processes.begin(), processes.end(),
                        [](const Process& process) { return process.rank != no_rank; });
  for (Process& process : processes) {
    std::optional<std::size_t> same;
    if (by_rank.contains(process.rank)) same = by_rank[process.rank];
    if (process.rank == no_rank && !process.is_plog && process.pid != 0 && by_pid.count(process.pid) == 1) {
      const std::size_t other = by_pid.find(process.pid)->second;
      if (process.node.empty() || merged[other].node.empty() || process.node == merged[other].node) same = other;
    }
    const std::size_t index = same.value_or(merged.size());
    if (process.rank != no_rank) by_rank[process.rank] = index;
    if (!same || merged[index].pid == 0) by_pid.emplace(process.pid, index);
    if (same) {
      merged[index].absorb(std::move(process));
    } else {
      merged.push_back(std::move(process));
    }
  }
  processes = std::move(merged);
}

/// A process that never got as far as a communicator is the one rank that no other is.
void give_last_rank(std::vector<Process>& processes, std::uint32_t world_size) {
  std::set<Rank> taken;
  std::vector<Process*> unranked;
  for (Process& process : processes) {
    const bool has_failed = std::ranges::any_of(
        process.reports, [](const Entry& entry) { return entry.report != Report::Kind::other_error; });
    if (process.rank < world_size) taken.insert(process.rank);
    if (process.rank == no_rank && (process.op_timeout != 0 || has_failed)) unranked.push_back(&process);
  }
  if (unranked.size() != 1 || taken.size() + 1 != world_size) return;
  Rank rank = 0;
  while (taken.contains(rank)) ++rank;
  unranked.front()->rank = rank;
}

}  // namespace

World identify(std::vector<Process>& processes) {
  share_names(processes);
  share_servers(processes);
  merge_same(processes);
  const auto sizes = sizes_of_communicators(processes);
  const bool names_any = !sizes.empty() || std::ranges::any_of(processes, [](const Process& process) {
    return std::ranges::any_of(process.reports, [](const Entry& entry) { return !entry.comm.empty(); });
  });
  const std::string only_one = sizes.size() == 1 ? sizes.begin()->first : std::string(names_any ? "" : unnamed);
  for (Process& process : processes) name_communicators(process, only_one);

  World world = find_world(processes);
  for (Process& process : processes) {
    for (const CommMembership& membership : process.memberships) {
      if (membership.key() == world.name && membership.rank) process.rank = *membership.rank;
    }
  }
  find_watchdogs_world(processes, world);
  merge_same(processes);
  give_last_rank(processes, world.size);
  for (const Process& process : processes) {
    if (process.rank != no_rank) world.size = std::max(world.size, process.rank + 1);
  }
  return world;
}

}  // namespace hccl_diag::collectives::logs
