#include "formats/ascend_logs/process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/ascend_logs/log_time.hpp"

namespace hccl_diag::collectives::logs {
namespace {

using EntryKind = Entry::Kind;

/// The ranks of a job start within this time of each other.
constexpr Time start_spread = 10 * minute;

bool is_setting(const Entry& entry) {
  return entry.kind == EntryKind::op_setting || entry.kind == EntryKind::link_setting;
}
bool is_watchdog(const Entry& entry) {
  return entry.is(Report::Kind::op_timeout) && entry.op.counter == ReportedOp::Counter::framework;
}

void give_years(std::vector<Writer>& writers, Time now) {
  Time newest = 0;
  for (const Writer& writer : writers) {
    for (const Entry& entry : writer.entries) newest = std::max(newest, lacks_year(entry.order) ? 0 : entry.order);
  }
  const Time reference = newest != 0 ? newest : now - minute * 60 * 24 * 180;
  for (Writer& writer : writers) {
    for (Entry& entry : writer.entries) {
      for (Time* time : {&entry.time, &entry.order, &entry.since}) *time = with_year_of(*time, reference);
    }
  }
}

/// HCCL logs its settings first, so a file that begins with them begins a process and does not go on from another.
void mark_start(Writer& writer) {
  if (writer.entries.empty() || !is_setting(writer.entries.front())) return;
  writer.entries.insert(writer.entries.begin(), {.kind = EntryKind::start, .order = writer.entries.front().order});
}

/// The indices in `entries` at which another process with the same pid begins, or at which the world is made anew.
std::vector<std::size_t> restarts_in(const std::vector<Entry>& entries) {
  std::vector<std::size_t> restarts;
  bool has_worked = false;
  bool has_world = false;
  Time watchdog = 0;
  std::optional<std::size_t> creation_start;
  for (std::size_t at = 0; at < entries.size(); ++at) {
    const Entry& entry = entries[at];
    const bool makes_world = entry.kind == EntryKind::creation_end && entry.rank && is_world_name(entry.comm);
    if (entry.kind == EntryKind::creation && (!creation_start || entries[*creation_start].root != entry.root))
      creation_start = at;
    const bool follows_long_ago =
        at != 0 && entries[at - 1].order != 0 && entries[at - 1].order + 6 * start_spread < entry.order;
    const bool is_restart =
        (entry.kind == EntryKind::start && (has_worked || follows_long_ago)) ||
        (makes_world && has_world && (creation_start || entry.order > entries[at - 1].order + minute)) ||
        (is_watchdog(entry) && watchdog != 0 && entry.time > watchdog + start_spread / 2);
    if (is_restart) {
      restarts.push_back(
          std::max(makes_world ? creation_start.value_or(at) : at, restarts.empty() ? 0 : restarts.back()));
      has_worked = has_world = false;
      watchdog = 0;
    }
    if (entry.kind == EntryKind::creation_end) creation_start.reset();
    has_worked = has_worked || entry.kind == EntryKind::creation || entry.kind == EntryKind::creation_end;
    has_world = has_world || makes_world;
    if (is_watchdog(entry)) watchdog = entry.time;
  }
  return restarts;
}

/// Several lines tell of one creation. The first have the root's identifier, and the later ones the name.
CommMembership& membership_of_creation(Process& process, const Entry& entry) {
  const auto is_same = [&](const CommMembership& membership) {
    if (membership.is_destroyed) return false;
    if (!entry.root.empty()) return membership.root == entry.root;
    return !entry.comm.empty() && membership.key() == entry.comm;
  };
  const auto is_under_way = [&](const CommMembership& membership) {
    return entry.kind == EntryKind::creation_end && (entry.comm.empty() || !membership.is_made) &&
           (!entry.rank || membership.rank == entry.rank) && (entry.size == 0 || membership.size == entry.size);
  };
  auto found = std::find_if(process.memberships.rbegin(), process.memberships.rend(), is_same);
  if (found == process.memberships.rend())
    found = std::find_if(process.memberships.rbegin(), process.memberships.rend(), is_under_way);
  return found != process.memberships.rend() ? *found
                                             : process.memberships.emplace_back(CommMembership{.created = entry.order});
}

void add_creation(Process& process, const Entry& entry) {
  CommMembership& membership = membership_of_creation(process, entry);
  if (!entry.comm.empty()) membership.name = entry.comm;
  if (!entry.root.empty()) membership.root = entry.root;
  if (!membership.rank) membership.rank = entry.rank;
  membership.size = std::max(membership.size, entry.size);
  membership.is_made = membership.is_made || entry.kind == EntryKind::creation_end;
  if (!membership.quote || entry.card.physical) membership.quote = entry.quotes.front();
  process.last_progress = std::max(process.last_progress, entry.time);
  if (is_world_name(membership.name)) process.started = membership.created;
  if (!entry.root.empty()) process.job_marks.insert(entry.root);
}

void add_entry(Process& process, Entry entry) {
  process.period.include(entry.order);
  process.card.complete(entry.card);
  switch (entry.kind) {
    case EntryKind::sign_of_life:
      return;
    case EntryKind::status_file:
      process.world_size = entry.size;
      process.job_marks.insert(entry.root);
      [[fallthrough]];
    case EntryKind::start:
      process.started = entry.order;
      return;
    case EntryKind::op_setting:
    case EntryKind::link_setting:
      (entry.kind == EntryKind::op_setting ? process.op_timeout : process.link_timeout) = *entry.op.number * second;
      return;
    case EntryKind::identity:
      if (!process.memberships.empty() && !process.memberships.back().rank)
        process.memberships.back().rank = entry.rank;
      return;
    case EntryKind::creation:
    case EntryKind::creation_end:
      return add_creation(process, entry);
    case EntryKind::destruction:
      for (CommMembership& membership : process.memberships)
        membership.is_destroyed |= entry.comm.empty() || membership.key() == entry.comm;
      return;
    case EntryKind::resumption:
      process.resumed = entry.order;
      return;
    default:
      if (entry.is(Report::Kind::launched_op)) process.last_progress = std::max(process.last_progress, entry.time);
      if (is_world_name(entry.comm) && entry.rank && process.rank == no_rank) process.rank = *entry.rank;
      process.reports.push_back(std::move(entry));
  }
}

/// Two hosts that write to one directory may have the same pid at the same time.
bool has_two_hosts_at_once(const std::vector<Entry>& entries) {
  const Entry* last = nullptr;
  for (const Entry& entry : entries) {
    if (entry.kind != EntryKind::creation || entry.card.server.empty()) continue;
    if (last != nullptr && last->card.server != entry.card.server && last->root == entry.root) return true;
    last = &entry;
  }
  return false;
}

void add_processes(Writer writer, std::size_t number, std::vector<Process>& processes) {
  // A file's first sign of life has the time of its start, and must not fall to the process before.
  std::ranges::stable_sort(writer.entries, {},
                           [](const Entry& entry) { return std::pair(entry.order, entry.kind != EntryKind::start); });
  const bool is_damaged = writer.is_damaged || has_two_hosts_at_once(writer.entries);
  std::vector<std::size_t> ends = restarts_in(writer.entries);
  ends.push_back(writer.entries.size());
  std::size_t at = 0;
  for (const std::size_t end : ends) {
    Process process{.origin = writer.origin,
                    .node = writer.node,
                    .pid = writer.pid,
                    .rank = writer.rank,
                    .writer = number,
                    .is_plog = writer.is_plog,
                    .is_damaged = is_damaged};
    for (; at < end; ++at) add_entry(process, std::move(writer.entries[at]));
    for (const CommMembership& membership : process.memberships) {
      if (is_world_name(membership.name) && membership.rank) process.rank = *membership.rank;
      if (is_world_name(membership.name)) process.world_size = membership.size;
    }
    processes.push_back(std::move(process));
  }
}

/// Many jobs have one master, so its address marks a job only together with the time of the start.
void mark_status_files(std::vector<Writer>& writers) {
  std::map<std::string, std::multimap<Time, Writer*>> by_master;
  for (Writer& writer : writers) {
    if (writer.entries.empty() || writer.entries.front().kind != EntryKind::status_file) continue;
    const Entry& first = writer.entries.front();
    by_master[fmt::format("{} {}", first.root, first.size)].emplace(first.order, &writer);
  }
  for (const auto& [master, files] : by_master) {
    std::set<Rank> ranks;
    Time start = 0;
    for (const auto& [time, writer] : files) {
      if (ranks.contains(writer->rank) || time > start + start_spread) ranks.clear();
      if (ranks.empty()) start = time;
      ranks.insert(writer->rank);
      writer->entries.front().root = fmt::format("{} {}", master, start);
    }
  }
}

/// The process with a plog that `other` is, if just one host has such a pid.
Process* plog_process_of(const Process& other, const std::vector<Process*>& with_its_pid) {
  const auto differ = [](const auto& one, const auto& another, const auto& unknown) {
    return one != unknown && another != unknown && one != another;
  };
  const auto distance = [&](const Process* one) {
    if (other.period.empty()) return end_of_time - one->period.end;
    const Period common = one->period.intersection(other.period);
    return common.empty() ? common.begin - common.end : 0;
  };
  Process* best = nullptr;
  for (Process* one : with_its_pid) {
    if (differ(one->rank, other.rank, no_rank) || differ(one->card.server, other.card.server, "")) continue;
    if (best != nullptr && best->origin != one->origin) return nullptr;
    if (best == nullptr || distance(one) < distance(best)) best = one;
  }
  return best;
}

}  // namespace

bool is_world_name(std::string_view name) { return name == "group_name_0" || name == "hccl_world_group"; }

CommMembership& Process::membership_in(const std::string& name) {
  const auto found = std::find_if(memberships.rbegin(), memberships.rend(),
                                  [&](const CommMembership& membership) { return membership.key() == name; });
  return found != memberships.rend() ? *found : memberships.emplace_back(CommMembership{.name = name});
}

bool Process::has_left_in_order() const {
  return !memberships.empty() && std::ranges::all_of(memberships, &CommMembership::is_destroyed);
}

void Process::absorb(Process other) {
  if (node.empty()) node = other.node;
  if (pid == 0) pid = other.pid;
  if (rank == no_rank) rank = other.rank;
  card.complete(other.card);
  for (CommMembership& membership : other.memberships) {
    if (CommMembership& own = membership_in(membership.key()); !own.rank) own = std::move(membership);
  }
  job_marks.merge(other.job_marks);
  period.include(other.period);
  world_size = std::max(world_size, other.world_size);
  for (Time Process::*time :
       {&Process::last_progress, &Process::op_timeout, &Process::link_timeout, &Process::resumed}) {
    this->*time = std::max(this->*time, other.*time);
  }
  if (started == 0) started = other.started;
  is_plog = is_plog || other.is_plog;
  is_damaged = is_damaged || other.is_damaged;
  std::ranges::move(other.reports, std::back_inserter(reports));
  std::ranges::stable_sort(reports, {}, [](const Entry& entry) { return entry.time != 0 ? entry.time : end_of_time; });
}

std::vector<Process> processes_of(std::vector<Writer> writers, Time now) {
  give_years(writers, now);
  mark_status_files(writers);
  std::map<std::pair<std::string, std::uint32_t>, Writer> plogs;
  std::vector<Process> others;
  std::size_t count = 0;
  for (Writer& writer : writers) {
    mark_start(writer);
    if (!writer.is_plog) {
      add_processes(std::move(writer), count++, others);
    } else if (const auto found = plogs.find({writer.origin, writer.pid}); found != plogs.end()) {
      found->second.is_damaged |= writer.is_damaged;
      std::ranges::move(writer.entries, std::back_inserter(found->second.entries));
    } else {
      const std::pair key(writer.origin, writer.pid);
      plogs.emplace(key, std::move(writer));
    }
  }

  std::vector<Process> processes;
  for (auto& [key, writer] : plogs) add_processes(std::move(writer), count++, processes);
  std::map<std::uint32_t, std::vector<Process*>> by_pid;
  for (Process& process : processes) by_pid[process.pid].push_back(&process);
  std::vector<Process> apart;
  for (Process& other : others) {
    if (Process* same = plog_process_of(other, by_pid[other.pid])) {
      same->absorb(std::move(other));
    } else {
      apart.push_back(std::move(other));
    }
  }
  std::ranges::move(apart, std::back_inserter(processes));

  // Launchers, compilers and data loaders write logs too.
  std::erase_if(processes, [](const Process& process) {
    return process.memberships.empty() && process.reports.empty() && process.rank == no_rank && process.op_timeout == 0;
  });
  return processes;
}

}  // namespace hccl_diag::collectives::logs
