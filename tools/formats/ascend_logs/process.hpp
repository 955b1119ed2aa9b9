#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/ascend_logs/entry.hpp"

namespace hccl_diag::collectives::logs {

/// A process's membership of a communicator.
struct CommMembership {
  std::string name;
  std::string root;
  std::optional<Rank> rank;
  std::uint32_t size = 0;
  Time created = 0;  ///< 0 if only a failure tells of it.
  bool is_made = false;
  bool is_destroyed = false;
  std::optional<Quote> quote;

  const std::string& key() const { return name.empty() ? root : name; }
};

bool is_world_name(std::string_view name);

/// All that one process wrote between its start and its end. A pid that is used again makes another.
struct Process {
  std::string origin;
  std::string node;
  std::uint32_t pid = 0;
  Rank rank = no_rank;
  std::uint32_t world_size = 0;
  Card card;
  std::vector<CommMembership> memberships;
  std::set<std::string> job_marks;  ///< Values that only the processes of its job have.
  std::size_t writer = 0;           ///< Processes that had one pid in turn share it.

  Period period;
  Time last_progress = 0;
  Time op_timeout = 0;  ///< 0 if it is not told, as is `link_timeout`.
  Time link_timeout = 0;
  Time resumed = 0;
  Time started = 0;  ///< When it began, or made the world. 0 if those lines are gone.
  bool is_plog = false;
  bool is_damaged = false;

  std::vector<Entry> reports;  ///< In order of time.

  /// Adds what other files say of the same process.
  void absorb(Process other);
  CommMembership& membership_in(const std::string& name);
  bool has_left_in_order() const;
};

/// `now` gives a year to times that lack one, unless other lines do.
std::vector<Process> processes_of(std::vector<Writer> writers, Time now);

}  // namespace hccl_diag::collectives::logs
