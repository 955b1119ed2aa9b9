#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/ascend/files/profile.hpp"
#include "formats/source/track_builder.hpp"
#include "job/job_assembly.hpp"
#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

/// One op as msprof's stored figures and the timeline have it. Either may be null.
struct JoinedOp {
  const ascend::Op* stored = nullptr;
  const ascend::TimedOp* timed = nullptr;
  std::int64_t begin_ns = 0;  ///< 0 in files too old to say.
  std::int64_t end_ns = 0;
  /// Whether its start time is 0 or impossible, though other ops have one. `begin_ns` then only keeps it in order.
  bool lacks_time = false;

  const ascend::OpKey& key() const { return stored != nullptr ? stored->key : timed->key; }
};

/// Joins by name and, where a name repeats, by time. The timeline's ops count by themselves only if no figures were
/// stored. The result is in order of time.
std::vector<JoinedOp> join_ops(const ascend::Profile& profile);

/// What one rank's files say of a communicator. No single file tells it all.
struct GroupHints {
  Rank global_rank = 0;
  std::string id;
  std::string name;            ///< For people; empty if unknown.
  std::vector<Rank> members;   ///< Empty if unknown.
  std::uint32_t min_size = 0;  ///< The highest rank that was mentioned, plus 1.
  Rank position = no_rank;     ///< This rank's rank within the group.
  /// The indices in the ops' names may differ between ranks: sends and receives count too, or a graph was replayed.
  bool irregular = false;
};

/// What a profile could not tell, as bits.
enum ProfileLack : std::uint32_t {
  lacks_device_times = 1,
  lacks_sizes = 2,
  lacks_stored_transit = 4,
  lacks_start_times = 8,
  lacks_links = 16,
  lacks_some_times = 32,
  lacks_compute = 64,
  lacks_device_clock = 128,  ///< The profile is an export of ours, with times that the host took.
};

/// A rank as its own profile describes it, before it is matched with the others. Each `Membership::comm` is an index
/// into `groups`, and no call has a `pair_number` yet. A shape with bytes but no count has all the bytes that the rank
/// moved over its links. A call that begins at 0 stands for an op without times, and keeps the numbering right.
struct ProfileRank {
  RankRecord record;
  std::vector<GroupHints> groups;
  std::uint32_t lacks = 0;
  SpanLoss loss;
};

/// Figures that leave out transfers over Unified Bus are worked out anew, which adds to `profile`.
ProfileRank rank_of_profile(ascend::Profile& profile, bool with_tasks);

/// The communicators of a job, pieced together from the hints of all its ranks.
class GroupViews {
 public:
  /// `hints` are in the order of their ranks.
  explicit GroupViews(const std::vector<GroupHints>& hints);

  /// Gives the rank the communicators and op numbers that all ranks agree on, and the peers and sizes that follow.
  UnmatchedRank match_communicators(ProfileRank rank) const;

  /// Whether some communicator's size is only the number of ranks that mention it.
  bool has_guessed_sizes() const;

 private:
  struct Group {
    CommView view;
    std::map<Rank, Rank> positions;  ///< By global rank.
    bool irregular = false;
    bool size_guessed = true;
  };

  static Group group_from(const std::string& id, const std::vector<const GroupHints*>& hints);

  std::map<std::string, std::string> full_ids_;  ///< For the three digits to which some files shorten an id.
  std::map<std::string, Group> groups_;
};

}  // namespace hccl_diag::collectives
