#include "collectives/readers/flight_recorder/dump_job.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "collectives/model/job_assembly.hpp"
#include "collectives/model/shape_table.hpp"

namespace hccl_diag::collectives {
namespace {

/// What all dumps together say of a group.
struct SharedGroup {
  std::string description;
  std::vector<Rank> members;
  std::vector<Rank> users;
  std::uint64_t last_listed = 0;  ///< The highest number of a collective in any dump's entries.
  bool has_messages = false;
};

struct SharedFacts {
  std::map<std::string, SharedGroup> groups;
  std::uint32_t world_size = 0;
  bool tells_starts = false;  ///< Timing was on, so a scheduled entry is one that the device has not started.
  Period period;
};

SharedFacts gather_facts(const std::map<Rank, SourcedDump>& dumps) {
  SharedFacts facts;
  for (const auto& [rank, sourced] : dumps) {
    facts.world_size = std::max(facts.world_size, rank + 1);
    for (const auto& [name, own] : sourced.dump.groups) {
      SharedGroup& group = facts.groups[name];
      if (group.description.empty()) group.description = own.description;
      if (group.members.empty()) group.members = own.members;
      group.users.push_back(rank);
      for (const Rank member : own.members) facts.world_size = std::max(facts.world_size, member + 1);
    }
    for (const DumpEntry& entry : sourced.dump.entries) {
      SharedGroup& group = facts.groups[entry.group];
      group.has_messages = group.has_messages || entry.is_message;
      if (!entry.is_message) group.last_listed = std::max(group.last_listed, entry.collective_number);
      facts.tells_starts = facts.tells_starts || entry.started;
      facts.period.include(entry.created);
    }
  }
  // Some versions list no ranks for the one default group.
  for (bool has_default = false; auto& [name, group] : facts.groups) {
    if (!group.members.empty()) continue;
    group.members = group.users;
    if (group.description != "default_pg" || std::exchange(has_default, true)) continue;
    group.members.resize(facts.world_size);
    std::iota(group.members.begin(), group.members.end(), 0);
  }
  return facts;
}

bool same_batch(const DumpEntry& a, const DumpEntry& b) {
  return a.group == b.group && a.is_message == b.is_message && a.collective_number == b.collective_number &&
         a.message_number == b.message_number;
}

/// Gives the entries of a batch the state of the one that closes it, and one time. Several collectives of one number
/// become one, of no particular shape.
std::vector<DumpEntry> settle_batches(const Dump& dump) {
  std::vector<DumpEntry> settled;
  for (auto first = dump.entries.begin(); first != dump.entries.end();) {
    auto end = std::find_if(first + 1, dump.entries.end(),
                            [&](const DumpEntry& entry) { return entry.closes_batch || !same_batch(entry, *first); });
    const bool is_closed = end != dump.entries.end() && end->closes_batch && end->group == first->group &&
                           !first->closes_batch &&
                           (first->is_message || end->collective_number == first->collective_number);
    const bool is_batch = is_closed || end - first > 1;
    const DumpEntry& state = is_closed ? *end : *(end - 1);
    // A dump of unfinished entries alone has lost the one that closed a finished batch.
    const std::optional<DumpGroup::Counts>& counts = dump.groups.at(first->group).counts;
    const std::uint64_t number = first->is_message ? first->message_number : first->collective_number;
    const bool is_left_over =
        !is_closed && counts && number <= counts->completed && (is_batch || counts->completed == counts->enqueued);

    const Time created = std::max(first->created, settled.empty() ? 1 : settled.back().created + 1);
    for (const DumpEntry& member : std::span(first, first->is_message ? end : first + 1)) {
      DumpEntry& entry = settled.emplace_back(member);
      if (is_batch && !entry.is_message) entry.shape = {};
      entry.created = created;
      entry.started = state.started;
      entry.completed = state.completed || is_left_over;
      entry.completed_at = state.completed_at;
    }
    first = is_closed ? end + 1 : end;
  }
  return settled;
}

class DumpConverter {
 public:
  DumpConverter(Rank rank, const SharedFacts& facts, const Period& window) : facts_(facts), window_(window) {
    lone_.record.rank = rank;
  }

  LoneRank convert(const SourcedDump& sourced) && {
    lone_.record.source = sourced.source;
    for (const auto& [name, group] : sourced.dump.groups) join(name, group);
    for (const DumpEntry& entry : settle_batches(sourced.dump)) add(entry);
    for (const auto& [name, group] : sourced.dump.groups) apply_counts(name, group);
    lone_.record.shapes = shapes_.shapes();
    return std::move(lone_);
  }

 private:
  void join(const std::string& name, const DumpGroup& own) {
    const SharedGroup& shared = facts_.groups.at(name);
    const std::vector<Rank>& members = own.members.empty() ? shared.members : own.members;
    const auto place = std::ranges::find(members, lone_.record.rank);
    if (place == members.end()) return;
    const bool is_described = !shared.description.empty() && shared.description != "undefined";
    places_[name] = lone_.comms.size();
    lone_.record.memberships.push_back(
        {.comm = static_cast<CommIndex>(lone_.comms.size()), .rank = static_cast<Rank>(place - members.begin())});
    lone_.comms.push_back({.name = (is_described ? shared.description : "group") + ':' + name,
                           .size = static_cast<std::uint32_t>(members.size()),
                           .members = members});
  }

  Membership* membership_in(const std::string& name) {
    const auto place = places_.find(name);
    return place == places_.end() ? nullptr : &lone_.record.memberships[place->second];
  }

  void add(const DumpEntry& entry) {
    Membership* member = membership_in(entry.group);
    if (member == nullptr) return;
    std::uint64_t& progress = entry.is_message ? member->progress.point_to_point : member->progress.collectives;
    if (!entry.is_message && entry.collective_number <= progress) return;
    progress = entry.is_message ? std::max(progress + 1, entry.message_number) : entry.collective_number;
    if (!window_.contains(entry.created)) return;

    lone_.record.period.include(entry.created);
    lone_.record.period.include(entry.completed_at);
    (entry.is_message ? member->point_to_point : member->collectives)
        .push_back({.begin = entry.created,
                    .end = entry.completed ? entry.completed_at : 0,
                    .number = progress,
                    .shape = shapes_.intern(entry.shape),
                    .state = entry.completed ? CallState::seen_complete : CallState::open,
                    .is_queued = facts_.tells_starts && !entry.started && !entry.completed});
  }

  /// For a group that has no entry here. Counts that run ahead of all dumps' entries are of messages.
  void apply_counts(const std::string& name, const DumpGroup& own) {
    Membership* member = membership_in(name);
    const SharedGroup& shared = facts_.groups.at(name);
    if (member == nullptr || !own.counts || shared.has_messages || member->progress.collectives != 0) return;
    const auto [enqueued, completed] = *own.counts;
    if (shared.last_listed != 0 && completed > shared.last_listed) return;
    member->progress.collectives = enqueued;
    if (enqueued > completed && window_ == Period::always()) {
      const Time begin = std::max<Time>(lone_.record.period.end, 1);
      member->collectives.push_back({.begin = begin, .number = completed + 1, .shape = shapes_.intern({})});
    }
  }

  const SharedFacts& facts_;
  Period window_;
  LoneRank lone_;
  ShapeTable shapes_;
  std::map<std::string, std::size_t> places_;  ///< Of each group in the rank's memberships.
};

}  // namespace

Job job_of_dumps(const std::map<Rank, SourcedDump>& dumps, const Selection& selection) {
  const SharedFacts facts = gather_facts(dumps);
  const Period window = selection.window(facts.period);
  std::vector<LoneRank> ranks;
  std::vector<Rank> unread;
  for (std::size_t index = 0; const auto& [rank, sourced] : dumps) {
    if (selection.takes(rank, index++, dumps.size())) {
      ranks.push_back(DumpConverter(rank, facts, window).convert(sourced));
    } else {
      unread.push_back(rank);
    }
  }
  Job job = assemble_job(std::move(ranks), facts.world_size, unread, *selection.team);
  job.format = Format::flight_recorder;
  job.window = window;
  job.notes.emplace_back(
      "A dump holds only a rank's last ops, and does not say for how long an unfinished one has waited.");
  return job;
}

}  // namespace hccl_diag::collectives
