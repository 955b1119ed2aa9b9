#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "events/ids.hpp"

namespace hccl_diag {

inline constexpr std::size_t max_comm_name = 127;

/// Calls that must not shift the numbers of a communicator's ops are recorded on a communicator of their own, which has
/// the same name and ranks.
enum class CommRole : std::uint8_t {
  ordinary = 0,
  creation = 1,  ///< Its one op is the making of the communicator.
  captured = 2,  ///< Its ops went into graphs, and did not run when they were called.
  replays = 3,   ///< Each op is one replay of a graph that holds collectives of the communicator.
};

/// One rank's view of a communicator. It never changes.
struct CommInfo {
  CommId id = no_comm;
  std::string name;  ///< The same on all its ranks.
  Rank rank = 0;
  std::uint32_t size = 1;
  Rank global_rank = 0;
  std::uint32_t device = 0;
  std::vector<Rank> members;  ///< The global rank of each of its ranks; empty if unknown.
  Time created = 0;           ///< In ticks, also when read from a capture.
  bool observed = false;      ///< It belongs to a real libhcomm, to which its calls are forwarded.
  bool profiled = false;      ///< We report it to libprofapi.
  CommRole role = CommRole::ordinary;
  std::uint64_t identity = 0;         ///< The same on all its ranks, and differs between namesakes. 0 if unknown.
  std::uint64_t parent_identity = 0;  ///< The identity of the communicator that it was made from, or 0.
  std::vector<Rank> parent_ranks;     ///< Its members as ranks of that one; empty if unknown.
  bool is_process = false;  ///< It only carries what concerns the whole process, which a capture files under `no_comm`.

  bool operator==(const CommInfo&) const = default;
};

/// How far a communicator has come, for readers that did not see all its ops.
struct CommProgress {
  std::uint64_t collectives = 0;     ///< The highest number recorded so far.
  std::uint64_t point_to_point = 0;  ///< Likewise.
  std::uint64_t dropped_calls = 0;   ///< The total lost to a full lane.
  bool destroyed = false;

  bool operator==(const CommProgress&) const = default;
};

}  // namespace hccl_diag
