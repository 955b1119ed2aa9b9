#pragma once

#include <algorithm>
#include <list>
#include <vector>

#include "counters/scheduler.hpp"

namespace hccl_diag::bench {

/// The rules of `counters::Scheduler` in their plainest form: one list, walked whole, and times added to every group
/// as they pass. Tests hold the real one to it, and the benchmark shows what the walk costs.
class ListScheduler {
 public:
  using Domain = counters::Domain;
  using State = counters::GroupState;

  struct Group {
    counters::GroupNeeds needs;
    State state = State::inactive;
    Domain running_on = counters::any_domain;
    counters::GroupTimes times;
  };

  ListScheduler(std::size_t domains, std::uint32_t slots) : slots_(slots), left_out_(domains, queue_.end()) {}

  /// The group stays where it is in memory.
  Group& add(counters::GroupNeeds needs) { return queue_.emplace_back(Group{needs}); }

  void pass(std::uint64_t time) {
    for (Group& group : queue_) {
      if (group.state >= State::inactive) group.times.enabled += time;
      if (group.state == State::active) group.times.running += time;
    }
  }

  void leave(Domain domain) {
    for (Group& group : queue_) {
      if (runs_on(group, domain)) group.state = State::inactive;
    }
    left_out(domain) = queue_.end();
  }

  void schedule(Domain domain) {
    leave(domain);
    std::uint32_t free_slots = slots_;
    fill(domain, true, free_slots);
    fill(domain, false, free_slots);
  }

  void tick(Domain domain) {
    if (left_out(domain) == queue_.end()) return;
    const auto running = std::ranges::find_if(queue_, [&](const Group& group) {
      return !group.needs.pinned && group.needs.slots > 0 && runs_on(group, domain);
    });
    queue_.splice(queue_.end(), queue_, running != queue_.end() ? running : left_out(domain));
    schedule(domain);
  }

 private:
  using Place = std::list<Group>::iterator;

  static bool runs_on(const Group& group, Domain domain) {
    return group.state == State::active && group.running_on == domain;
  }

  Place& left_out(Domain domain) { return left_out_[static_cast<std::size_t>(domain)]; }

  void fill(Domain domain, bool pinned, std::uint32_t& free_slots) {
    bool may_add = true;
    for (auto group = queue_.begin(); group != queue_.end(); ++group) {
      if (group->needs.pinned != pinned || group->state != State::inactive) continue;
      if (group->needs.domain != domain && group->needs.domain != counters::any_domain) continue;
      if (group->needs.slots == 0 || (may_add && group->needs.slots <= free_slots)) {
        free_slots -= group->needs.slots;
        group->state = State::active;
        group->running_on = domain;
        continue;
      }
      if (pinned) group->state = State::error;
      if (!pinned && may_add) left_out(domain) = group;
      may_add = false;
    }
  }

  std::uint32_t slots_;
  std::list<Group> queue_;
  std::vector<Place> left_out_;  ///< Each domain's first flexible group that did not fit.
};

}  // namespace hccl_diag::bench
