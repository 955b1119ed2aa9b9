#include "counters/scheduler.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace hccl_diag::counters {

std::optional<GroupId> Scheduler::add(GroupNeeds needs) {
  if (needs.slots > source_.slots(needs.domain)) return std::nullopt;
  const auto id = static_cast<GroupId>(groups_.size());
  Group& group = groups_.emplace_back(Group{.id = id, .needs = needs, .position = next_position_++});
  tree_of(group).emplace(std::pair(needs.domain, group.position), &group);
  enable(id);
  return id;
}

void Scheduler::enable(GroupId id) {
  Group& group = groups_[id];
  if (group.state >= GroupState::inactive) return;
  group.problem.clear();
  change(group, GroupState::inactive, clock_());
}

void Scheduler::disable(GroupId id) {
  Group& group = groups_[id];
  if (group.state < GroupState::inactive) return;
  const std::uint64_t now = clock_();
  if (group.state == GroupState::active) {
    std::erase(domains_[group.running_on].running, &group);
    stop(group, now);
  }
  change(group, GroupState::off, now);
}

void Scheduler::schedule(Domain domain) {
  const std::uint64_t now = clock_();
  DomainState& here = domains_[domain];
  std::uint32_t free_slots = source_.slots(domain);
  here.first_left_out = nullptr;
  chosen_.clear();
  choose(pinned_, domain, free_slots, now);
  choose(flexible_, domain, free_slots, now);

  // Slots must be given up before they can be taken.
  for (Group* group : here.running) {
    if (!group->chosen && group->state == GroupState::active) stop(*group, now);
  }
  here.running.clear();
  for (Group* group : chosen_) {
    group->chosen = false;
    if (group->state != GroupState::active) {
      if (std::optional<std::string> refusal = source_.start(group->id, domain)) {
        group->problem = std::move(*refusal);
        leave_out(*group, domain, now);
        continue;
      }
      group->running_on = domain;
      change(*group, GroupState::active, now);
    }
    here.running.push_back(group);
  }
}

/// Goes through the domain's own groups and those of any domain, merged by their places.
void Scheduler::choose(const Tree& tree, Domain domain, std::uint32_t& free_slots, std::uint64_t now) {
  auto own = tree.lower_bound({domain, 0});
  auto shared = tree.begin();
  const auto is_in = [&](Tree::const_iterator at, Domain wanted) {
    return at != tree.end() && at->first.first == wanted;
  };

  for (bool full = false; is_in(own, domain) || is_in(shared, any_domain);) {
    const bool own_first =
        !is_in(shared, any_domain) || (is_in(own, domain) && own->first.second < shared->first.second);
    Group& group = *(own_first ? own++ : shared++)->second;
    ++groups_visited_;
    if (group.state < GroupState::inactive) continue;
    if (group.state == GroupState::active && group.running_on != domain) continue;

    full |= group.needs.slots > free_slots;
    if (!full || group.needs.slots == 0) {
      free_slots -= group.needs.slots;
      group.chosen = true;
      chosen_.push_back(&group);
      continue;
    }
    if (group.needs.pinned) {
      group.problem = text("earlier pinned groups left no room for it among {} slots", source_.slots(domain));
    }
    leave_out(group, domain, now);
  }
}

void Scheduler::leave_out(Group& group, Domain domain, std::uint64_t now) {
  if (group.needs.pinned) {
    if (group.state == GroupState::active) stop(group, now);
    return change(group, GroupState::error, now);
  }
  Group*& first = domains_[domain].first_left_out;
  if (first == nullptr || group.position < first->position) first = &group;
}

void Scheduler::leave(Domain domain) {
  const std::uint64_t now = clock_();
  DomainState& here = domains_[domain];
  for (Group* group : here.running) stop(*group, now);
  here.running.clear();
  here.first_left_out = nullptr;
}

bool Scheduler::wants_tick(Domain domain) const {
  const auto here = domains_.find(domain);
  return here != domains_.end() && here->second.first_left_out != nullptr;
}

void Scheduler::tick(Domain domain) {
  const DomainState& here = domains_[domain];
  if (here.first_left_out == nullptr) return;
  Group* holder = nullptr;
  for (Group* group : here.running) {
    if (group->needs.pinned || group->needs.slots == 0) continue;
    if (holder == nullptr || group->position < holder->position) holder = group;
  }
  Group& first = holder != nullptr ? *holder : *here.first_left_out;

  auto node = flexible_.extract({first.needs.domain, first.position});
  node.key().second = first.position = next_position_++;
  flexible_.insert(std::move(node));
  schedule(domain);
}

void Scheduler::stop(Group& group, std::uint64_t now) {
  source_.stop(group.id);
  change(group, GroupState::inactive, now);
}

GroupTimes Scheduler::times_at(const Group& group, std::uint64_t now) {
  GroupTimes times = group.until_stamp;
  if (group.state >= GroupState::inactive) times.enabled += now - group.stamp;
  if (group.state == GroupState::active) times.running += now - group.stamp;
  return times;
}

void Scheduler::change(Group& group, GroupState state, std::uint64_t now) {
  group.until_stamp = times_at(group, now);
  group.stamp = now;
  group.state = state;
}

}  // namespace hccl_diag::counters
