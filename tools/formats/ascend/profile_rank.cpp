#include "formats/ascend/profile_rank.hpp"

#include <algorithm>
#include <map>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/timed_ops.hpp"
#include "formats/ascend/vocabulary.hpp"
#include "io/input/text.hpp"
#include "job/shape_table.hpp"

namespace hccl_diag::collectives {
namespace {

std::uint64_t whole_units(double quantity) { return static_cast<std::uint64_t>(ascend::bounded_ns(quantity)); }

/// `peer` is the link's target.
Transfer transfer_of(OpId op, double megabytes, double ms, Rank peer, std::string_view transport) {
  return {op, whole_units(megabytes * 1e6), whole_units(ms * 1e6), peer, link_named(transport)};
}

bool is_part_of_sdma(const ascend::Traffic& traffic) {
  return traffic.transport == "HCCS" || traffic.transport == "PCIE" || traffic.transport == "SIO";
}

class RankConverter {
 public:
  RankConverter(ascend::Profile& profile, bool with_tasks) : profile_(profile), with_tasks_(with_tasks) {}

  ProfileRank convert() {
    const ascend::RankFacts& facts = profile_.facts;
    rank_.record = {.rank = static_cast<Rank>(facts.rank),
                    .host = facts.host,
                    .source = facts.folder.string(),
                    .damaged = !profile_.problems.empty()};
    for (const JoinedOp& op : join_ops(profile_)) add_op(op);
    for (const ascend::Link& link : profile_.links) add_link_total(link);
    for (std::size_t index = 0; index < groups_.size(); ++index) finish_group(index);
    rank_.record.shapes = shapes_.shapes();
    if (facts.time_source != ascend::TimeSource::device) rank_.lacks |= lacks_device_clock;
    if (facts.time_source == ascend::TimeSource::launch) mark_as_launch_only();
    if (rank_.record.steps.empty()) take_steps_from_marks();
    if (profile_.tracks != nullptr) {
      if (!profile_.tracks->has_work()) rank_.lacks |= lacks_compute;
      rank_.loss = profile_.tracks->finish(rank_.record);
    }
    return std::move(rank_);
  }

 private:
  struct GroupState {
    std::vector<Transfer> totals;
    std::vector<Transfer> without_peers;
  };

  std::size_t group_of(const ascend::OpKey& key) {
    const auto [index, is_new] = group_indices_.try_emplace(key.group, groups_.size());
    if (!is_new) return index->second;
    groups_.emplace_back();
    rank_.record.memberships.push_back({.comm = static_cast<CommIndex>(index->second),
                                        .device = static_cast<std::uint32_t>(profile_.facts.device.value_or(0))});
    GroupHints& hints = rank_.groups.emplace_back(GroupHints{rank_.record.rank, std::string(key.group)});
    for (const ascend::ParallelGroup& group : profile_.facts.groups) {
      if (ascend::group_id_of(group.label) != key.group) continue;
      hints.name = group.role.empty() || group.role == group.label ? group.label : group.role + ":" + group.label;
      hints.members.assign(group.members.begin(), group.members.end());
    }
    return index->second;
  }

  static void note_ranks(GroupHints& hints, std::int32_t own, std::int32_t other) {
    if (own >= 0) hints.position = static_cast<Rank>(own);
    hints.min_size = std::max(hints.min_size, static_cast<std::uint32_t>(std::max(own, other) + 1));
  }

  void add_op(JoinedOp op) {
    const std::size_t group = group_of(op.key());
    GroupHints& hints = rank_.groups[group];
    Membership& member = rank_.record.memberships[group];
    const ascend::OpName name = ascend::parse_op_name(op.key().name);
    const auto [kind, is_new_kind] = kinds_.try_emplace(name.type);
    if (is_new_kind) kind->second = op_kind_named(name.type);
    Shape shape = shape_of(op, kind->second, hints);

    const bool p2p = is_point_to_point(shape.kind);
    std::vector<Call>& calls = p2p ? member.point_to_point : member.collectives;
    const std::uint64_t next = calls.empty() ? 1 : calls.back().number + 1;
    const std::uint64_t named = std::min(name.index.value_or(0), std::uint64_t{1} << 60) + 1;
    hints.irregular |= p2p || !name.index || named < next;
    Call& call = calls.emplace_back(Call{.number = p2p ? next : std::max(named, next), .state = CallState::completed});
    const OpId id = p2p ? OpId::point_to_point(call.number) : OpId::collective(call.number);

    if (op.lacks_time) {
      rank_.lacks |= lacks_some_times;
      follows_untimed_op_ = true;
      call.shape = shapes_.intern(shape);
      return;
    }
    if (op.begin_ns == 0) {
      rank_.lacks |= lacks_start_times;
      op.begin_ns = static_cast<std::int64_t>(rank_.record.period.end) + 1;
      op.end_ns = ascend::bounded_ns(op.end_ns + op.begin_ns);
    }
    call.begin = static_cast<Time>(op.begin_ns);
    call.end = static_cast<Time>(std::max(op.begin_ns, op.end_ns));
    call.arrival = call.begin;
    call.taken_at = TakenAt::card;
    if (std::exchange(follows_untimed_op_, false) && rank_.record.period.end != 0 &&
        rank_.record.period.end < call.begin) {
      rank_.record.gaps.push_back({{rank_.record.period.end, call.begin}, Gap::Cause::missing_data});
    }
    add_step(op.key().step, call.begin);
    rank_.record.period.include({call.begin, call.end});

    const std::uint64_t moved = add_device_figures(op, id, call.duration(), group);
    if (op.timed == nullptr || !op.timed->bytes()) {
      rank_.lacks |= lacks_sizes;
      shape.count = 0;
      shape.bytes = moved;
    }
    call.shape = shapes_.intern(shape);
    if (with_tasks_ && op.timed != nullptr) add_tasks(*op.timed, id, member);
  }

  Shape shape_of(const JoinedOp& op, OpKind kind, GroupHints& hints) {
    Shape shape{.kind = kind};
    Rank sole_peer = no_rank;
    bool several_peers = false;
    if (const ascend::TimedOp* timed = op.timed) {
      shape.data_type = data_type_named(timed->data_type);
      shape.count = timed->count.value_or(0);
      shape.bytes = timed->bytes().value_or(0);
      shape.algorithm = name_id(timed->algorithm);
      hints.min_size = std::max(hints.min_size, static_cast<std::uint32_t>(timed->group_size));
      if (hints.name.empty()) hints.name = timed->group_label;
      for (const ascend::Task& task : timed->tasks.of(profile_.tasks)) {
        note_ranks(hints, task.local_rank, task.remote_rank);
        if (task.remote_rank < 0 || task.remote_rank == task.local_rank) continue;
        several_peers |= sole_peer != no_rank && sole_peer != static_cast<Rank>(task.remote_rank);
        sole_peer = static_cast<Rank>(task.remote_rank);
      }
    }
    if (is_point_to_point(kind) && !several_peers) shape.peer = sole_peer;
    return shape;
  }

  /// Returns the bytes that the op moved between chips.
  std::uint64_t add_device_figures(const JoinedOp& op, OpId id, Time duration, std::size_t group) {
    Membership& member = rank_.record.memberships[group];
    std::optional<ascend::Op> figures;
    if (op.stored != nullptr) figures = *op.stored;
    if (op.timed != nullptr && op.timed->tasks.count != 0) {
      std::vector<ascend::Link> links;
      const ascend::Op derived = ascend::figures_from_tasks(*op.timed, profile_, links);
      if (!figures || std::ranges::any_of(op.timed->tasks.of(profile_.tasks), ascend::is_ub_transfer))
        figures = derived;
      for (const ascend::Link& link : links) {
        if (link.source == link.target) continue;
        member.transfers.push_back(
            transfer_of(id, link.megabytes, link.ms, static_cast<Rank>(link.target), link.transport));
      }
    }
    if (!figures) {
      rank_.lacks |= lacks_device_times;
      return 0;
    }

    Transfer moved{id};
    const std::span<const ascend::Traffic> all_traffic = figures->traffic.of(profile_.traffic);
    for (const ascend::Traffic& traffic : all_traffic) {
      if (traffic.transport == "SDMA" && std::ranges::any_of(all_traffic, is_part_of_sdma)) continue;
      const Transfer part = transfer_of(id, traffic.megabytes, traffic.ms, no_rank, traffic.transport);
      groups_[group].without_peers.push_back(part);
      moved.bytes += part.bytes;
      moved.duration += part.duration;
    }
    const ascend::OpTimes& times = figures->times;
    DeviceTimes& split = member.device_times.emplace_back(DeviceTimes{id, whole_units(times.wait_ms * 1e6),
                                                                      whole_units(times.synchronization_ms * 1e6),
                                                                      whole_units(times.transit_ms * 1e6)});
    if (split.transit == 0 && moved.duration != 0) {  // msprof counts only the main stream's transfers.
      rank_.lacks |= lacks_stored_transit;
      split.transit = std::min(moved.duration, duration - std::min(split.wait, duration));
      if (split.wait == 0) split.wait = split.synchronization = duration - split.transit;
    }
    return moved.bytes;
  }

  void add_tasks(const ascend::TimedOp& op, OpId id, Membership& member) {
    for (const ascend::Task& task : op.tasks.of(profile_.tasks)) {
      const TaskType type = task_type_named(task.name);
      const bool local = task.remote_rank < 0 || task.remote_rank == task.local_rank;
      member.tasks.push_back({.op = id,
                              .begin = static_cast<Time>(task.begin_ns),
                              .end = static_cast<Time>(task.end_ns),
                              .bytes = task.bytes,
                              .notify = task.notify_id,
                              .stream = static_cast<std::uint32_t>(std::max(task.plane, 0)),
                              .id = static_cast<std::uint32_t>(member.tasks.size()),
                              .peer = local ? no_rank : static_cast<Rank>(task.remote_rank),
                              .name = task.name == name_of(type) ? NameId::none : name_id(task.name),
                              .type = type,
                              .link = link_named(task.link),
                              .main_stream = task.on_master || task.plane == 0});
    }
  }

  void add_step(std::string_view label, Time time) {
    if (label == last_step_) return;
    last_step_ = label;
    const std::optional<std::int64_t> number =
        label.starts_with("step") ? parse_integer(label.substr(4)) : std::nullopt;
    std::vector<Step>& steps = rank_.record.steps;
    if (!number || (!steps.empty() && steps.back().number >= static_cast<std::uint64_t>(*number))) return;
    // The host may run ahead, so its mark counts only once the card has ended the previous step's ops.
    if (const auto mark = profile_.step_marks.find(*number); mark != profile_.step_marks.end()) {
      time = std::min(time, std::max(static_cast<Time>(mark->second), rank_.record.period.end));
    }
    steps.push_back({static_cast<std::uint64_t>(*number), time});
  }

  void take_steps_from_marks() {
    std::vector<Step>& steps = rank_.record.steps;
    for (const auto& [number, time] : profile_.step_marks) {
      if (!steps.empty() && steps.back().time >= static_cast<Time>(time)) continue;
      steps.push_back({static_cast<std::uint64_t>(number), static_cast<Time>(time)});
    }
  }

  void add_link_total(const ascend::Link& link) {
    const auto index = group_indices_.find(link.key.group);
    if (index == group_indices_.end()) return;
    note_ranks(rank_.groups[index->second], link.source, link.target);
    if (link.source == link.target || !ascend::is_summable(link.key.name)) return;
    groups_[index->second].totals.push_back(
        transfer_of({}, link.megabytes, link.ms, static_cast<Rank>(link.target), link.transport));
  }

  /// Keeps the most detailed list of transfers that the files have, and only that one, so no byte counts twice.
  void finish_group(std::size_t index) {
    Membership& member = rank_.record.memberships[index];
    GroupState& group = groups_[index];
    if (member.transfers.empty()) member.transfers = std::move(group.totals);
    if (member.transfers.empty() && !group.without_peers.empty()) {
      if (profile_.links.empty()) rank_.lacks |= lacks_links;
      member.transfers = std::move(group.without_peers);
    }
    std::ranges::stable_sort(member.transfers, {}, &Transfer::op);
    std::ranges::stable_sort(member.device_times, {}, &DeviceTimes::op);
  }

  /// The times of a launch tell nothing about waits and transfers, so the figures made from them are dropped.
  void mark_as_launch_only() {
    for (Membership& member : rank_.record.memberships) {
      member.device_times.clear();
      member.transfers.clear();
      for (std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
        for (Call& call : *calls) {
          call.state = CallState::launch_only;
          call.taken_at = TakenAt::launch;
          call.arrival = 0;
        }
      }
    }
  }

  NameId name_id(std::string_view name) {
    if (name.empty() || name == "N/A") return NameId::none;
    const NameId id = name_ids_.try_emplace(name, static_cast<NameId>(name_ids_.size() + 1)).first->second;
    rank_.record.names.try_emplace(id, name);
    return id;
  }

  ascend::Profile& profile_;
  bool with_tasks_;
  ProfileRank rank_;
  ShapeTable shapes_;
  std::vector<GroupState> groups_;
  std::map<std::string_view, std::size_t> group_indices_;
  std::map<std::string_view, OpKind> kinds_;
  std::map<std::string_view, NameId> name_ids_;
  std::string_view last_step_;
  bool follows_untimed_op_ = false;
};

}  // namespace

ProfileRank rank_of_profile(ascend::Profile& profile, bool with_tasks) {
  return RankConverter(profile, with_tasks).convert();
}

}  // namespace hccl_diag::collectives
