// One rank's flight-recorder dump, as PyTorch and torch_npu write it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "job/call.hpp"

namespace hccl_diag::collectives {

inline constexpr std::uint64_t max_dump_bytes = std::uint64_t{256} << 20;

/// Who wrote a dump, where that changes its meaning.
enum class Backend : std::uint8_t {
  other,      ///< NCCL and those modelled on it.
  gloo,       ///< It follows no events, and lists no messages.
  torch_npu,  ///< It names neither ops nor peers, and lists no coalesced collectives.
};

struct DumpEntry {
  std::string group;  ///< Its name, which all ranks share.
  Shape shape;
  std::uint64_t collective_number = 0;
  std::uint64_t message_number = 0;
  Time created = 0;
  Time completed_at = 0;
  bool is_message = false;
  bool closes_batch = false;  ///< It stands for the entries before it, which never learn their own state.
  bool started = false;
  bool completed = false;
};

struct DumpGroup {
  /// Of its collectives or of its messages, whichever came last. torch_npu counts no single messages.
  struct Counts {
    std::uint64_t enqueued = 0;
    std::uint64_t completed = 0;
  };

  std::string description;
  std::vector<Rank> members;  ///< Empty if the dump does not say.
  std::optional<Counts> counts;
};

struct Dump {
  std::map<std::string, DumpGroup> groups;  ///< By name.
  std::vector<DumpEntry> entries;           ///< In the order of issue. A dump may hold only the unfinished ones.
  Backend backend = Backend::other;
};

struct SourcedDump {
  std::string source;
  Dump dump;
};

/// Reads a pickle or JSON. Throws an `Error` that names `source`.
Dump parse_dump(std::string bytes, const std::filesystem::path& source);

}  // namespace hccl_diag::collectives
