#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/ascend/files/profile.hpp"
#include "formats/source/track_builder.hpp"
#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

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

}  // namespace hccl_diag::collectives
