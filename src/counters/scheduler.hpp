// Shares a source's few slots among groups of counters, by the rules of Linux's perf:
//
// - A group gets all its slots or none.
// - Pinned groups go first, then flexible ones, each kind in the order of a queue. A domain's queue holds its own
//   groups and those that may run anywhere.
// - After a group that does not fit, no later one of its kind is tried, unless it needs no slot.
// - A pinned group that is left out goes into the error state, until it is enabled again.
// - While a flexible group is left out, each tick sends the first one that holds slots to the back of the queue.
//
// The queues are trees keyed by domain, and a group's times follow from its state and one shared clock. So a tick
// touches no group of another domain.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace hccl_diag::counters {

/// A CPU, a device or a port: whatever has slots of its own.
using Domain = std::int32_t;
inline constexpr Domain any_domain = -1;

/// Counts a scheduler's groups from 0.
using GroupId = std::uint32_t;

/// Where groups are counted.
class Source {
 public:
  virtual ~Source() = default;

  /// Returns the number of slots in the domain. For `any_domain` it is the most that any domain has.
  virtual std::uint32_t slots(Domain domain) const = 0;

  /// Starts all of the group's events, or none of them and says why.
  virtual std::optional<std::string> start(GroupId group, Domain domain) = 0;
  virtual void stop(GroupId group) = 0;
};

struct GroupNeeds {
  std::uint32_t slots = 1;
  Domain domain = any_domain;
  bool pinned = false;
};

enum class GroupState : std::uint8_t { error, off, inactive, active };

struct GroupTimes {
  std::uint64_t enabled = 0;  ///< The time in which the group was enabled, with or without a slot.
  std::uint64_t running = 0;  ///< The time in which it had a slot.

  bool operator==(const GroupTimes&) const = default;
};

class Scheduler {
 public:
  using Clock = std::function<std::uint64_t()>;

  Scheduler(Source& source, Clock clock) : source_(source), clock_(std::move(clock)) {}

  /// The group is enabled, and gets its turn from the next `schedule`. Empty if the source is too small for it.
  std::optional<GroupId> add(GroupNeeds needs);

  /// Enables the group, which also ends its error state.
  void enable(GroupId id);
  void disable(GroupId id);

  /// Gives out the domain's slots. A group that keeps its slots is not stopped.
  void schedule(Domain domain);

  /// Stops the domain's groups, as when the counted thread leaves that CPU.
  void leave(Domain domain);

  /// Whether a flexible group is left out, so that the timer is needed.
  bool wants_tick(Domain domain) const;
  void tick(Domain domain);

  GroupState state(GroupId id) const { return groups_[id].state; }
  GroupTimes times(GroupId id) const { return times_at(groups_[id], clock_()); }

  /// Why the group is in the error state, or why the source last refused it.
  const std::string& problem(GroupId id) const { return groups_[id].problem; }

  /// How many times scheduling has looked at a group.
  std::uint64_t groups_visited() const { return groups_visited_; }

 private:
  struct Group {
    GroupId id = 0;
    GroupNeeds needs;
    std::uint64_t position = 0;  ///< Its position in its queue.
    GroupState state = GroupState::off;
    Domain running_on = any_domain;
    bool chosen = false;  ///< This is scratch state of `schedule`.
    std::uint64_t stamp = 0;
    GroupTimes until_stamp;
    std::string problem;
  };
  struct DomainState {
    std::vector<Group*> running;
    Group* first_left_out = nullptr;
  };
  using Tree = std::map<std::pair<Domain, std::uint64_t>, Group*>;

  static GroupTimes times_at(const Group& group, std::uint64_t now);
  static void change(Group& group, GroupState state, std::uint64_t now);

  Tree& tree_of(const Group& group) { return group.needs.pinned ? pinned_ : flexible_; }
  void choose(const Tree& tree, Domain domain, std::uint32_t& free_slots, std::uint64_t now);
  void leave_out(Group& group, Domain domain, std::uint64_t now);
  void stop(Group& group, std::uint64_t now);

  Source& source_;
  Clock clock_;
  std::deque<Group> groups_;
  Tree pinned_;
  Tree flexible_;
  std::unordered_map<Domain, DomainState> domains_;
  std::vector<Group*> chosen_;
  std::uint64_t next_position_ = 0;
  std::uint64_t groups_visited_ = 0;
};

}  // namespace hccl_diag::counters
