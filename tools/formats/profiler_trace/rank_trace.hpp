// One file of PyTorch's profiler, before its calls are matched with those of other ranks.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/source/selection.hpp"
#include "formats/source/track_builder.hpp"
#include "job/rank_record.hpp"

namespace hccl_diag::collectives::profiler_trace {

struct ProcessGroup {
  std::string name;
  std::uint32_t size = 0;     ///< 0 if unknown.
  std::vector<Rank> members;  ///< Empty if unknown.
};

inline constexpr std::uint32_t no_group = UINT32_MAX;
inline constexpr std::uint64_t no_sequence = UINT64_MAX;

/// What an event says of a call, besides its times.
struct Arguments {
  std::uint64_t sequence = no_sequence;  ///< Its number in its group.
  std::uint64_t elements = 0;            ///< The number of elements in its input.
  std::uint32_t group = no_group;        ///< An index into `RankTrace::groups`.
  Rank peer = no_rank;
  std::int32_t tag = no_tag;
  OpKind kind = OpKind::unknown;
  DataType data_type = DataType::other;
  bool is_peer_global = false;  ///< Otherwise it is a rank of the group.

  /// Takes from `other` what it does not know itself.
  void complete_from(const Arguments& other);
};

struct TracedCall {
  Time launch = 0;  ///< 0 if unknown.
  Time start = 0;
  Time end = 0;
  Arguments arguments;
  ThreadId thread = 0;       ///< The thread that launched it.
  std::uint32_t stream = 0;  ///< As `Shape::stream`.
  TakenAt taken_at = TakenAt::card;

  Time begin() const { return launch != 0 ? launch : start; }
};

struct RankTrace {
  RankRecord record;  ///< With steps and tracks, and without calls. Its rank is `no_rank` if the file does not say.
  std::uint32_t world_size = 0;
  std::uint32_t device = 0;
  std::vector<ProcessGroup> groups;
  std::deque<TracedCall> calls;  ///< On each stream, and on the host, in the order in which they ran.
  Time base = 0;                 ///< What was added to the file's times.
  SpanLoss loss;
  bool is_skipped = false;  ///< Its rank was not asked for.
  std::string problem;      ///< Names the file and says why it could be read only in part.
};

struct ReadOptions {
  RankSet ranks;
  bool with_compute = false;
  std::size_t most_spans = 0;
  /// Only spans in this period are kept. It is in the file's own times.
  Period window = Period::always();
};

/// Reads one trace. If the file is damaged, what precedes the damage is kept.
RankTrace read_rank_trace(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace hccl_diag::collectives::profiler_trace
