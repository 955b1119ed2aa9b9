#include "formats/flight_recorder/dump_job.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "formats/flight_recorder/shared_facts.hpp"
#include "job/job_assembly.hpp"
#include "job/matching.hpp"
#include "job/shape_table.hpp"

namespace hccl_diag::collectives {
namespace {

bool same_batch(const DumpEntry& a, const DumpEntry& b) {
  return a.group == b.group && !a.is_whole_batch && !b.is_whole_batch && a.is_message == b.is_message &&
         a.collective_number == b.collective_number && a.message_number == b.message_number;
}

/// A dump of unfinished entries alone has lost those that closed finished batches, and kept the batches' members.
class LeftOvers {
 public:
  explicit LeftOvers(const Dump& dump)
      : dump_(dump),
        may_have_any_(dump.backend == Backend::other && std::ranges::none_of(dump.entries, &DumpEntry::completed)) {
    for (const DumpEntry& entry : dump.entries) {
      if (entry.closes_batch) groups_with_batches_.insert(entry.group);
    }
  }

  /// Whether the counts show that an entry which nothing closes has completed. Single messages may finish out of order,
  /// so their counts prove less.
  bool include(const DumpEntry& entry, bool is_batch) const {
    const std::optional<DumpGroup::Counts>& counts = dump_.groups.at(entry.group).counts;
    if (!may_have_any_ || !counts) return false;
    const bool is_batched = is_batch || (entry.is_message && groups_with_batches_.contains(entry.group));
    return (entry.is_message ? entry.message_number : entry.collective_number) <= counts->completed &&
           (is_batched || counts->completed == counts->enqueued);
  }

 private:
  const Dump& dump_;
  bool may_have_any_;
  std::set<std::string_view> groups_with_batches_;
};

/// Gives the entries of a batch the state of the one that closes it, and one time. Several collectives of one number
/// become one, of no particular shape.
std::vector<DumpEntry> settle_batches(const Dump& dump) {
  const LeftOvers left_overs(dump);
  std::vector<DumpEntry> settled;
  for (auto first = dump.entries.begin(); first != dump.entries.end();) {
    auto end = std::find_if(first + 1, dump.entries.end(),
                            [&](const DumpEntry& entry) { return entry.closes_batch || !same_batch(entry, *first); });
    const bool is_closed = end != dump.entries.end() && end->closes_batch && end->group == first->group &&
                           !first->closes_batch &&
                           (first->is_message || end->collective_number == first->collective_number);
    const bool is_batch = is_closed || end - first > 1;
    const DumpEntry& state = is_closed ? *end : *(end - 1);
    const bool is_left_over = !is_closed && left_overs.include(*first, is_batch);

    const Time created = std::max(first->created, settled.empty() ? 1 : settled.back().created + 1);
    for (const DumpEntry& member : std::span(first, first->is_message ? end : first + 1)) {
      DumpEntry& entry = settled.emplace_back(member);
      if (is_batch && !entry.is_message) entry.shape = {};
      entry.created = created;
      entry.started = state.started;
      entry.completed = state.completed || is_left_over;
      entry.started_at = state.started_at;
      entry.completed_at = state.completed_at;
    }
    first = is_closed ? end + 1 : end;
  }
  return settled;
}

std::string communicator_name(const std::string& name, const SharedGroup& group) {
  if (!group.description.empty() && group.description != "undefined") return group.description + ':' + name;
  return name.starts_with("group") ? name : "group:" + name;
}

class DumpConverter {
 public:
  DumpConverter(Rank rank, const SourcedDump& sourced, const SharedFacts& facts, const Period& window, Depth depth)
      : dump_(sourced.dump), facts_(facts), window_(window), depth_(depth) {
    unmatched_.record.last_stack = dump_.last_stack;
    unmatched_.record.rank = rank;
    unmatched_.record.source = sourced.source;
  }

  UnmatchedRank convert() && {
    for (const auto& [name, group] : dump_.groups) join(name);
    std::vector<DumpEntry> entries = settle_batches(dump_);
    correct_states(entries);
    for (const DumpEntry& entry : entries) add(entry);

    // Nothing tells in which order unlisted ops were issued, so each may be the one that the device is at.
    const auto head = std::ranges::find(entries, false, &DumpEntry::completed);
    const Time begin = head != entries.end() ? head->created : unmatched_.record.period.end + 1;
    for (const auto& [name, group_state] : group_states_) {
      const std::optional<DumpGroup::Counts>& counts = dump_.groups.at(name).counts;
      if (counts && window_ == Period::always()) apply_counts(group_state, *counts, begin);
    }
    unmatched_.record.shapes = shapes_.shapes();
    return std::move(unmatched_);
  }

 private:
  struct GroupState {
    std::size_t index = 0;  ///< An index into the rank's memberships.
    const SharedGroup* group = nullptr;
    std::uint64_t counted_messages = 0;  ///< The dump lists all of the group's messages up to this number.
    std::map<std::pair<OpKind, Rank>, std::uint32_t> pair_numbers;
  };

  void join(const std::string& name) {
    const SharedGroup& group = facts_.group(dump_, name);
    const auto own = std::ranges::find(group.members, unmatched_.record.rank);
    if (own == group.members.end()) return;
    group_states_[name] = {unmatched_.comms.size(), &group};
    unmatched_.record.memberships.push_back({.comm = static_cast<CommIndex>(unmatched_.comms.size()),
                                             .rank = static_cast<Rank>(own - group.members.begin())});
    unmatched_.comms.push_back({.name = communicator_name(name, group),
                                .size = static_cast<std::uint32_t>(group.members.size()),
                                .members = group.members});
  }

  /// An abort or a timeout ends an op as success does, but no rank can have finished a collective that a member never
  /// issued. Gloo, in turn, may retire an op some time after it has finished.
  void correct_states(std::vector<DumpEntry>& entries) const {
    std::set<std::string> given_up;
    for (DumpEntry& entry : entries) {
      const SharedGroup& group = facts_.group(dump_, entry.group);
      if (entry.is_message || numbers_differ_in(group)) continue;
      if (entry.collective_number <= group.issued_by_all) {
        entry.completed |= only_retires(dump_.backend) && entry.collective_number <= group.highest_completed;
      } else if (given_up.contains(entry.group) || synchronizes(entry.shape, Timing::completion) ||
                 dump_.backend == Backend::gloo) {
        // A rank that issued more after it saw the op end was running, and the member's dump is just older.
        if (entry.completed_at != 0 && entries.back().created > entry.completed_at) continue;
        given_up.insert(entry.group);
        entry.completed = false;
      }
    }
  }

  /// 0 once a message of the group is missing from the dump.
  static std::uint32_t next_pair_number(GroupState& group_state, const DumpEntry& entry) {
    if (!entry.is_message || entry.shape.peer == no_rank || entry.message_number > group_state.counted_messages + 1)
      return 0;
    group_state.counted_messages = entry.message_number;
    return entry.message_number == 0 ? 0 : ++group_state.pair_numbers[{entry.shape.kind, entry.shape.peer}];
  }

  /// torch_npu numbers a batch of messages as a collective, so that ranks' numbers in such a group do not match.
  bool numbers_differ_in(const SharedGroup& group) const {
    return facts_.backend() == Backend::torch_npu && (group.has_batches || group.counts_messages());
  }

  void add(DumpEntry entry) {
    const auto group_state = group_states_.find(entry.group);
    if (group_state == group_states_.end()) return;
    const SharedGroup& group = *group_state->second.group;
    Membership& member = unmatched_.record.memberships[group_state->second.index];
    if (numbers_differ_in(group) && !entry.is_whole_batch) {
      if (!entry.is_message || entry.shape.kind == OpKind::batch_send_receive) {
        entry.message_number = entry.collective_number;
      }
      entry.is_message = true;
    }
    if (entry.is_message && entry.shape.kind == OpKind::unknown) entry.shape.kind = OpKind::batch_send_receive;
    const bool has_one_peer = entry.shape.kind == OpKind::send || entry.shape.kind == OpKind::receive;
    if (has_one_peer && entry.shape.peer == no_rank && group.members.size() == 2) entry.shape.peer = 1 - member.rank;

    std::uint64_t& progress = entry.is_message ? member.progress.point_to_point : member.progress.collectives;
    if (!entry.is_message && entry.collective_number <= progress) return;
    progress = entry.is_message ? std::max(progress + 1, entry.message_number) : entry.collective_number;
    const std::uint32_t pair_number = next_pair_number(group_state->second, entry);
    if (!window_.contains(entry.created)) return;

    Call call{.begin = entry.created,
              .end = entry.completed ? entry.completed_at : 0,
              .arrival = entry.started_at,
              .number = progress,
              .shape = shapes_.intern(entry.shape),
              .pair_number = pair_number,
              .state = entry.completed ? CallState::seen_complete : CallState::open,
              .is_queued = facts_.tells_starts() && !entry.started && !entry.completed};
    if (call.end == 0 && call.arrival == 0) call.taken_at = TakenAt::launch;
    // That a call has ended, at no known time, tells where the rank stands and nothing about its timing.
    if (entry.completed && call.end == 0 && depth_ != Depth::newest) call.state = CallState::launch_only;
    unmatched_.record.period.include(entry.created);
    unmatched_.record.period.include(entry.completed_at);
    (entry.is_message ? member.point_to_point : member.collectives).push_back(call);
  }

  /// Counts show ops that have no entry: those that a small buffer has lost, and torch_npu's coalesced collectives.
  void apply_counts(const GroupState& group_state, DumpGroup::Counts counts, Time begin) {
    Membership& member = unmatched_.record.memberships[group_state.index];
    const SharedGroup& group = *group_state.group;
    if (numbers_differ_in(group)) {
      std::vector<Call>& messages = member.point_to_point;
      if (counts.enqueued <= counts.completed || !messages.empty()) return;
      member.progress.point_to_point = counts.enqueued;
      messages.push_back({.begin = begin,
                          .number = counts.completed + 1,
                          .shape = shapes_.intern({.kind = OpKind::batch_send_receive})});
      return;
    }
    if (facts_.backend() != Backend::torch_npu) {
      // PyTorch's counts may be of messages, and may lag. Its entries are the better witness.
      const bool may_be_of_messages = group.has_messages || group.counts_messages() ||
                                      (group.highest_listed != 0 && counts.completed > group.highest_listed);
      if (may_be_of_messages || member.progress.collectives != 0) return;
      if (!dump_.entries.empty()) counts.enqueued = counts.completed;
    }
    member.progress.collectives = std::max(member.progress.collectives, counts.enqueued);
    if (counts.enqueued > counts.completed) add_unlisted_collective(member.collectives, counts.completed + 1, begin);
  }

  void add_unlisted_collective(std::vector<Call>& calls, std::uint64_t number, Time begin) {
    const auto next = std::ranges::lower_bound(calls, number, {}, &Call::number);
    if (next != calls.end() && (next->number == number || next->is_complete())) return;
    calls.insert(next, {.begin = begin, .number = number, .shape = shapes_.intern({})});
  }

  const Dump& dump_;
  const SharedFacts& facts_;
  Period window_;
  Depth depth_;
  UnmatchedRank unmatched_;
  ShapeTable shapes_;
  std::map<std::string, GroupState> group_states_;  ///< By the group's name.
};

template <class Predicate>
bool any_call(const Job& job, Predicate predicate) {
  bool found = false;
  for (const RankRecord& rank : job.ranks) {
    for_each_call(rank, [&](const CallRef& ref) { found = found || predicate(*ref.call, rank.shape_of(*ref.call)); });
  }
  return found;
}

/// Gloo lists no messages. A job made some if its counters say so, or if its collectives moved no data.
bool lacks_messages(const Job& job, const std::map<Rank, SourcedDump>& dumps) {
  const auto tells_something = [](const Call& call, const Shape& shape) {
    return shape.kind != OpKind::barrier || call.state == CallState::open;
  };
  return std::ranges::any_of(dumps, [](const auto& one) { return one.second.dump.omits_messages; }) ||
         !any_call(job, tells_something);
}

}  // namespace

Job job_of_dumps(std::map<Rank, SourcedDump> dumps, const Selection& selection) {
  number_torchcomms_ops(dumps);
  const SharedFacts facts(dumps);
  const Period window = selection.window(facts.period());
  std::vector<UnmatchedRank> ranks;
  std::vector<Rank> unread;
  for (const auto& [rank, sourced] : dumps) {
    if (selection.ranks.contains(rank)) {
      ranks.push_back(DumpConverter(rank, sourced, facts, window, selection.depth).convert());
    } else {
      unread.push_back(rank);
    }
  }
  Job job = assemble_job(std::move(ranks), facts.world_size(), unread);
  job.format = Format::flight_recorder;
  job.has = {.signs_of_life = false, .consecutive_numbers = false};
  if (!any_call(job, [](const Call& call, const Shape&) { return call.end != 0; })) job.timing = Timing::launch_only;
  job.window = window;
  job.notes.emplace_back(
      "A dump holds only a rank's last ops, and does not say for how long an unfinished one has waited.");
  if (facts.backend() == Backend::gloo) {
    job.has.messages = !lacks_messages(job, dumps);
    if (job.has.messages)
      job.notes.emplace_back("Gloo's dumps hold no sends or receives, so a rank that waits in one seems idle.");
  }
  if (only_retires(facts.backend()))
    job.notes.emplace_back("These dumps do not tell an op that failed from one that finished.");
  return job;
}

}  // namespace hccl_diag::collectives
