// What all of a job's dumps say together, and no single one does.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/flight_recorder/dump.hpp"
#include "job/period.hpp"

namespace hccl_diag::collectives {

struct SharedGroup {
  std::string description;
  std::vector<Rank> members;

  std::uint64_t highest_listed = 0;          ///< The highest number of a collective in any dump's entries.
  std::uint64_t issued_by_all = UINT64_MAX;  ///< The highest that all ranks have reached whose dumps tell.
  std::uint64_t highest_completed = 0;       ///< The highest that any dump's entries call completed.
  std::uint64_t most_completed = 0;          ///< The most ops that any rank counts as completed.
  std::uint64_t least_enqueued = UINT64_MAX;
  bool has_messages = false;
  bool has_batches = false;
  bool has_known_collectives = false;

  /// A rank has finished more ops than another has begun, so what they count are no collectives.
  bool counts_messages() const { return !has_known_collectives && most_completed > least_enqueued; }
};

/// Replaces TorchComms' one counter with numbers that the members of each group share.
void number_torchcomms_ops(std::map<Rank, SourcedDump>& dumps);

class SharedFacts {
 public:
  explicit SharedFacts(const std::map<Rank, SourcedDump>& dumps);

  /// `name` is one of `dump.groups`. Groups that were split from one parent may share a name.
  const SharedGroup& group(const Dump& dump, const std::string& name) const { return groups_.at(key_of(dump, name)); }

  std::uint32_t world_size() const { return world_size_; }
  Period period() const { return period_; }
  /// The backend of the job. A dump without entries does not show its own.
  Backend backend() const { return backend_; }
  /// Timing was on, so a scheduled entry is one that the device has not started.
  bool tells_starts() const { return tells_starts_; }

 private:
  using Key = std::pair<std::string, std::vector<Rank>>;

  Key key_of(const Dump& dump, const std::string& name) const;
  void find_members(const std::map<Rank, SourcedDump>& dumps);
  void tally(const Dump& dump, const std::string& name, const std::vector<const DumpEntry*>& entries);

  /// It supplies the members for dumps that list none.
  std::map<std::string, std::vector<Rank>> members_by_name_;
  std::map<Key, SharedGroup> groups_;
  std::uint32_t world_size_ = 0;
  Period period_;
  Backend backend_ = Backend::other;
  bool tells_starts_ = false;
};

}  // namespace hccl_diag::collectives
