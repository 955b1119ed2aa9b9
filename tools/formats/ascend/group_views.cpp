#include <algorithm>
#include <set>

#include "formats/ascend/profile_rank.hpp"
#include "formats/ascend/vocabulary.hpp"
#include "job/shape_table.hpp"

namespace hccl_diag::collectives {
namespace {

/// Numbers the collectives by their order alone.
void renumber_collectives(Membership& member) {
  const auto renumber = [&](OpId& op) {
    if (!op || op.is_point_to_point()) return;
    op = OpId::collective(static_cast<std::uint64_t>(member.find(op) - member.collectives.data()) + 1);
  };
  for (DeviceTimes& times : member.device_times) renumber(times.op);
  for (Transfer& transfer : member.transfers) renumber(transfer.op);
  for (Task& task : member.tasks) renumber(task.op);
  std::uint64_t number = 0;
  for (Call& call : member.collectives) call.number = ++number;
  std::ranges::stable_sort(member.transfers, {}, &Transfer::op);
  std::ranges::stable_sort(member.device_times, {}, &DeviceTimes::op);
}

/// Adds what follows from the size of the communicator.
Shape completed(Shape shape, Rank own_rank, std::uint32_t size) {
  if (size == 2 && is_point_to_point(shape.kind)) shape.peer = 1 - own_rank;
  if (shape.count == 0) shape.bytes /= blocks_moved(shape.kind, size);
  return shape;
}

/// Moves the calls from their `drafts` to completed `shapes`. `size` is 0 if unknown.
void complete_calls(Membership& member, std::uint32_t size, const std::vector<Shape>& drafts, ShapeTable& shapes) {
  std::map<std::uint32_t, std::uint32_t> moved;
  std::map<std::pair<OpKind, Rank>, std::uint32_t> pair_counts;
  for (std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
    for (Call& call : *calls) {
      const auto [entry, is_new] = moved.try_emplace(call.shape);
      if (is_new) entry->second = shapes.intern(completed(drafts[call.shape], member.rank, size));
      call.shape = entry->second;
      const Shape& shape = shapes[call.shape];
      if (shape.peer != no_rank) call.pair_number = ++pair_counts[{shape.kind, shape.peer}];
    }
  }
}

}  // namespace

GroupViews::GroupViews(const std::vector<GroupHints>& hints) {
  std::map<std::string, std::set<std::string>> ids_by_digits;
  for (const GroupHints& one : hints) {
    if (one.id.size() > 3) ids_by_digits[one.id.substr(one.id.size() - 3)].insert(one.id);
  }
  std::map<std::string, std::vector<const GroupHints*>> by_id;
  for (const GroupHints& one : hints) {
    const std::set<std::string>& longer = ids_by_digits[one.id];
    by_id[full_ids_[one.id] = longer.size() == 1 ? *longer.begin() : one.id].push_back(&one);
  }
  for (const auto& [id, of_one] : by_id) groups_[id] = group_from(id, of_one);
}

GroupViews::Group GroupViews::group_from(const std::string& id, const std::vector<const GroupHints*>& hints) {
  Group group;
  std::vector<Rank>& members = group.view.members;
  std::size_t size = 0;
  for (const GroupHints* one : hints) {
    if (group.view.name.empty()) group.view.name = one->name;
    if (members.empty()) members = one->members;
    size = std::max({size, members.size(), std::size_t{one->min_size}});
    group.irregular |= one->irregular;
  }
  if (group.view.name.empty()) group.view.name = id.empty() ? "unnamed" : id;
  group.size_guessed = size == 0;
  members.resize(size, no_rank);

  // A rank that does not state its position takes the first that is free, since frameworks list members in order.
  for (Rank position = 0; position < size; ++position) {
    if (members[position] != no_rank) group.positions.emplace(members[position], position);
  }
  for (const bool stated : {true, false}) {
    Rank vacant = 0;
    for (const GroupHints* one : hints) {
      if (group.positions.contains(one->global_rank)) continue;
      if (stated && (one->position >= size || members[one->position] != no_rank)) continue;
      while (!stated && vacant < members.size() && members[vacant] != no_rank) ++vacant;
      const Rank position = stated ? one->position : vacant;
      if (position == members.size()) members.push_back(no_rank);
      members[position] = one->global_rank;
      group.positions[one->global_rank] = position;
    }
  }
  group.view.size = static_cast<std::uint32_t>(members.size());
  return group;
}

UnmatchedRank GroupViews::match_communicators(ProfileRank rank) const {
  UnmatchedRank unmatched{std::move(rank.record)};
  ShapeTable shapes;
  for (Membership& member : unmatched.record.memberships) {
    const Group& group = groups_.at(full_ids_.at(rank.groups[member.comm].id));
    unmatched.comms.push_back(group.view);
    member.rank = group.positions.at(unmatched.record.rank);
    complete_calls(member, group.size_guessed ? 0 : group.view.size, unmatched.record.shapes, shapes);
    if (group.irregular) renumber_collectives(member);
    member.progress = {member.collectives.empty() ? 0 : member.collectives.back().number, member.point_to_point.size()};
    for (std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
      std::erase_if(*calls, [](const Call& call) { return call.begin == 0; });
    }
  }
  unmatched.record.shapes = shapes.shapes();
  return unmatched;
}

bool GroupViews::has_guessed_sizes() const {
  return std::ranges::any_of(groups_, [](const auto& group) { return group.second.size_guessed; });
}

}  // namespace hccl_diag::collectives
