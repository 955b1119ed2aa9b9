// One rank's flight-recorder dump, as PyTorch and torch_npu write it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "job/call.hpp"
#include "job/stack.hpp"

namespace hccl_diag::collectives {

inline constexpr std::uint64_t max_dump_bytes = std::uint64_t{256} << 20;

/// Who wrote a dump, where that changes its meaning.
enum class Backend : std::uint8_t {
  other,       ///< NCCL and those modelled on it.
  gloo,        ///< It follows no events, and lists no messages.
  torch_npu,   ///< It names neither ops nor peers, and lists no coalesced collectives.
  torchcomms,  ///< It follows no events, and has one counter for the ops of all groups.
};

/// Whether it marks an op only as retired, which one that failed is too.
constexpr bool only_retires(Backend backend) { return backend == Backend::gloo || backend == Backend::torchcomms; }

struct DumpEntry {
  std::string group;  ///< Its name, which all ranks share.
  Shape shape;
  std::uint64_t collective_number = 0;
  std::uint64_t message_number = 0;
  Time created = 0;
  Time started_at = 0;  ///< This and the next are when the watchdog noticed, or 0.
  Time completed_at = 0;
  bool is_message = false;
  bool closes_batch = false;    ///< It stands for the entries before it, which never learn their own state.
  bool is_whole_batch = false;  ///< It stands for messages that have no entries and take no collective's number.
  bool started = false;
  bool completed = false;
};

struct DumpGroup {
  /// The counts of its collectives or of its messages, whichever came last. torch_npu counts no single messages.
  struct Counts {
    std::uint64_t enqueued = 0;
    std::uint64_t completed = 0;
  };

  std::string description;
  std::vector<Rank> members;  ///< Empty if the dump does not say.
  std::optional<Counts> counts;
};

struct Dump {
  std::map<std::string, DumpGroup> groups;  ///< Keyed by name.
  std::vector<DumpEntry> entries;           ///< In the order of issue. A dump may hold only the unfinished ones.
  Backend backend = Backend::other;
  Stack last_stack;  ///< The Python frames of the last entry.
  std::uint32_t least_world_size = 0;
  bool has_lost_entries = false;  ///< Its buffer was full, so the oldest are gone.
  bool omits_messages = false;    ///< Its counters show sends or receives that have no entries.
};

struct SourcedDump {
  std::string source;
  Dump dump;
};

/// Reads a pickle or JSON. Throws an `Error` that names `source`.
Dump parse_dump(std::string bytes, const std::filesystem::path& source);

}  // namespace hccl_diag::collectives
