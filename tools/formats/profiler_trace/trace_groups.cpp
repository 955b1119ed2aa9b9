#include "formats/profiler_trace/trace_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "formats/profiler_trace/messages.hpp"
#include "formats/profiler_trace/numbering.hpp"
#include "io/output/human.hpp"
#include "job/shape_table.hpp"

namespace hccl_diag::collectives::profiler_trace {
namespace {

/// One rank's calls in one group.
struct Part {
  CallSequence collectives;
  MessageSequence messages;

  const RankTrace& trace() const { return *collectives.trace; }
  Rank rank() const { return trace().record.rank; }
  void add(const TracedCall& call) {
    (is_point_to_point(call.arguments.kind) ? messages.calls : collectives.calls).push_back(&call);
  }
};

struct Group {
  CommView view;
  std::vector<Part> parts;  ///< By rank.
  bool is_refused = false;

  Part& part_of(const RankTrace& trace) {
    if (parts.empty() || &parts.back().trace() != &trace) parts.push_back({.collectives = {&trace}});
    return parts.back();
  }
  Rank position_of(Rank rank) const {
    const auto found = std::ranges::find(view.members, rank);
    return found == view.members.end() ? no_rank : static_cast<Rank>(found - view.members.begin());
  }
};

Shape traced_shape(const TracedCall& call, std::uint32_t group_size) {
  const Arguments& arguments = call.arguments;
  const bool has_all_blocks = arguments.kind == OpKind::reduce_scatter || arguments.kind == OpKind::all_to_all;
  const std::uint64_t count = arguments.elements / (has_all_blocks ? std::max(group_size, 1U) : 1);
  return {.count = count,
          .bytes = count * size_of(arguments.data_type),
          .tag = arguments.tag,
          .thread = call.thread,
          .stream = call.stream,
          .kind = arguments.kind,
          .data_type = arguments.data_type};
}

Call model_call(const TracedCall& call, std::uint64_t number, std::uint32_t shape) {
  return {.begin = call.begin(),
          .end = call.end,
          .arrival = call.taken_at == TakenAt::card ? call.start : 0,
          .number = number,
          .shape = shape,
          .state = call.taken_at == TakenAt::launch ? CallState::launch_only : CallState::completed,
          .taken_at = call.taken_at};
}

class Matcher {
 public:
  Matcher(std::vector<RankTrace>& traces, std::uint32_t world_size) : traces_(traces), world_size_(world_size) {}

  std::vector<UnmatchedRank> match(std::vector<std::string>& notes) {
    for (const RankTrace& trace : traces_) sort_calls(trace);
    for (auto& [key, group] : named_) groups_.push_back(std::move(group));
    pair_streams();
    for (Group& group : groups_) {
      complete_members(group);
      number(group);
    }
    describe(notes);

    std::vector<UnmatchedRank> ranks(traces_.size());
    std::vector<ShapeTable> shapes(traces_.size());
    for (std::size_t index = 0; index < traces_.size(); ++index) ranks[index].record = std::move(traces_[index].record);
    for (const Group& group : groups_) {
      for (const Part& part : group.parts) {
        const auto index = static_cast<std::size_t>(&part.trace() - traces_.data());
        add_membership(group, part, ranks[index], shapes[index]);
      }
    }
    for (std::size_t index = 0; index < ranks.size(); ++index) ranks[index].record.shapes = shapes[index].shapes();
    return ranks;
  }

 private:
  CommView world(std::string name) const {
    CommView view{std::move(name), world_size_, std::vector<Rank>(world_size_)};
    std::iota(view.members.begin(), view.members.end(), 0);
    return view;
  }

  /// Groups of one name differ only if their first members do.
  Group& named(const std::string& name, Rank first_member) { return named_[{name, first_member}]; }

  void sort_calls(const RankTrace& trace) {
    std::map<std::uint32_t, std::uint32_t> group_of_stream;
    for (const TracedCall& call : trace.calls) {
      if (call.stream != 0 && call.arguments.group != no_group) group_of_stream[call.stream] = call.arguments.group;
    }
    std::vector<Part*> by_group(trace.groups.size());
    std::map<std::uint32_t, Part> by_stream;
    Part* on_host = nullptr;
    for (const TracedCall& call : trace.calls) {
      std::uint32_t index = call.arguments.group;
      if (index == no_group && group_of_stream.contains(call.stream)) index = group_of_stream[call.stream];
      if (index != no_group) {
        if (by_group[index] == nullptr) by_group[index] = &join(trace.groups[index], trace);
        by_group[index]->add(call);
      } else if (call.taken_at == TakenAt::host) {
        if (on_host == nullptr) on_host = &join_gloo(trace);
        on_host->add(call);
      } else {
        by_stream.try_emplace(call.stream, Part{{&trace}}).first->second.add(call);
      }
    }
    has_several_streams_ = has_several_streams_ || by_stream.size() > 1;
    for (auto& [stream, part] : by_stream) streams_.push_back(std::move(part));
  }

  Part& join(const ProcessGroup& known, const RankTrace& trace) {
    Group& group = named(known.name, known.members.empty() ? no_rank : known.members.front());
    if (group.parts.empty()) group.view = {known.name, known.size, known.members};
    return group.part_of(trace);
  }

  Part& join_gloo(const RankTrace& trace) {
    Group& group = named("gloo", 0);
    if (group.parts.empty()) group.view = world("gloo");
    has_several_gloo_groups_ = has_several_gloo_groups_ || trace.groups.size() > 1;
    return group.part_of(trace);
  }

  /// Without names, a stream stands for a group. It joins the first group whose calls fit its own.
  void pair_streams() {
    const std::size_t first = groups_.size();
    for (Part& part : streams_) {
      const auto fits = [&](Group& group) {
        if (!has_several_streams_) return true;
        CallSequence& other = group.parts.front().collectives;
        if (group.parts.back().rank() == part.rank() || other.calls.empty() != part.collectives.calls.empty())
          return false;
        return other.calls.empty() || number_collectives(std::array{&other, &part.collectives}).has_value();
      };
      const auto found = std::find_if(groups_.begin() + static_cast<std::ptrdiff_t>(first), groups_.end(), fits);
      (found == groups_.end() ? groups_.emplace_back() : *found).parts.push_back(std::move(part));
    }
    const std::span<Group> guessed = std::span(groups_).subspan(first);
    // A stream without a partner shows that the guess is wrong, perhaps for the other streams too.
    const bool is_refused =
        has_several_streams_ && std::ranges::any_of(guessed, [&](const Group& group) {
          return traces_.size() > 1 && group.parts.size() == 1 && !group.parts[0].collectives.calls.empty();
        });
    for (Group& group : guessed) {
      const std::uint32_t stream = [&](const Part& part) {
        return (part.collectives.calls.empty() ? part.messages.calls : part.collectives.calls).front()->stream;
      }(group.parts.front());
      const std::string name = has_several_streams_ ? fmt::format("stream {}", stream) : "world";
      const bool is_world = !has_several_streams_ || is_refused || group.parts.size() == traces_.size();
      group.view = is_world ? world(name) : CommView{name};
      group.is_refused = is_refused;
    }
  }

  /// Where no file lists a group's members, they are the ranks that use it.
  void complete_members(Group& group) const {
    CommView& view = group.view;
    if (view.members.empty() && view.size == world_size_) view = world(view.name);
    const auto is_listed = [&](const Part& part) { return group.position_of(part.rank()) != no_rank; };
    if (std::ranges::all_of(group.parts, is_listed)) return;
    view.members.clear();
    for (const Part& part : group.parts) view.members.push_back(part.rank());
    view.size = std::max(view.size, static_cast<std::uint32_t>(view.members.size()));
    view.members.resize(view.size, no_rank);
  }

  void number(Group& group) {
    std::vector<CallSequence*> sequences;
    std::vector<MessageSequence*> messages;
    for (Part& part : group.parts) {
      if (!part.collectives.calls.empty()) sequences.push_back(&part.collectives);
      part.messages.position = group.position_of(part.rank());
      messages.push_back(&part.messages);
    }
    if (!sequences.empty()) {
      const std::optional<MatchRule> rule = number_collectives(sequences);
      group.is_refused = group.is_refused || !rule;
      if (!group.is_refused && sequences.size() > 1) rules_.insert(*rule);
    }
    message_lacks_ |= pair_messages(messages, group.view.members);
  }

  void describe(std::vector<std::string>& notes) const {
    constexpr std::array rule_texts = {"their sequence numbers", "their position within each step",
                                       "their position in the trace",
                                       "their position in the trace, shifted for ranks that began later"};
    for (const MatchRule rule : rules_) {
      notes.push_back(
          fmt::format("Collectives are matched across ranks by {}.", rule_texts.at(static_cast<std::size_t>(rule))));
    }
    if (!streams_.empty()) {
      notes.emplace_back(
          has_several_streams_
              ? "The traces name no groups, so each stream is taken for one, and its members are a guess."
              : "The traces name no groups, and have one stream of calls, so all ranks are taken for one group.");
    }
    if (has_several_gloo_groups_) {
      notes.emplace_back(
          "Gloo's calls do not say which of the job's groups they are in, so all ranks are taken for one.");
    }
    std::vector<Rank> refused;
    for (const Group& group : groups_) {
      for (const Part& part : group.parts) {
        if (group.is_refused) refused.push_back(part.rank());
      }
    }
    if (!refused.empty()) {
      notes.push_back(fmt::format(
          "Calls of {} are not matched across ranks, because their kinds, sizes or times contradict each other. "
          "Waiting in them is unknown; profile the same steps on every rank.",
          format_ranks(refused)));
    }
    describe_message_lacks(message_lacks_, notes);
  }

  static void add_membership(const Group& group, const Part& part, UnmatchedRank& rank, ShapeTable& shapes) {
    Membership member{.comm = static_cast<CommIndex>(rank.comms.size()),
                      .rank = part.messages.position,
                      .device = part.trace().device};
    CommView& view = rank.comms.emplace_back(group.view);
    if (group.is_refused) view.name += fmt::format(" (unmatched, rank {})", rank.record.rank);
    member.collectives.reserve(part.collectives.calls.size());
    for (std::size_t index = 0; index < part.collectives.calls.size(); ++index) {
      const TracedCall& call = *part.collectives.calls[index];
      member.progress.collectives = part.collectives.numbers[index];
      member.collectives.push_back(
          model_call(call, member.progress.collectives, shapes.intern(traced_shape(call, view.size))));
    }
    for (std::size_t index = 0; index < part.messages.calls.size(); ++index) {
      const TracedCall& call = *part.messages.calls[index];
      Shape shape = traced_shape(call, view.size);
      shape.peer = part.messages.peers[index];
      member.point_to_point.push_back(model_call(call, ++member.progress.point_to_point, shapes.intern(shape)));
      member.point_to_point.back().pair_number = part.messages.pair_numbers[index];
    }
    rank.record.memberships.push_back(std::move(member));
  }

  std::vector<RankTrace>& traces_;
  std::uint32_t world_size_;
  std::map<std::pair<std::string, Rank>, Group> named_;
  std::vector<Part> streams_;  ///< By rank.
  std::vector<Group> groups_;
  std::set<MatchRule> rules_;
  std::uint32_t message_lacks_ = 0;
  bool has_several_streams_ = false;
  bool has_several_gloo_groups_ = false;
};

}  // namespace

std::vector<UnmatchedRank> match_traces(std::vector<RankTrace> traces, std::uint32_t world_size,
                                        std::vector<std::string>& notes) {
  return Matcher(traces, world_size).match(notes);
}

}  // namespace hccl_diag::collectives::profiler_trace
