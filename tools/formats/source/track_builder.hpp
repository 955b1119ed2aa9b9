// Gathers one rank's spans, which come in any order and any number, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/source/launch_table.hpp"
#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

/// What a builder gave up to stay within its limit, in nanoseconds. 0 means nothing.
struct SpanLoss {
  Time merged_within = 0;   ///< Neighbouring kernels are merged into spans up to this long.
  Time shortest_range = 0;  ///< The host's shorter ranges are dropped.

  void include(const SpanLoss& other);
  bool any() const { return merged_within != 0 || shortest_range != 0; }
  /// Adds a sentence for `Job::notes`, if anything was given up.
  void describe(std::vector<std::string>& notes) const;
};

/// How many spans each of so many ranks may keep.
std::size_t spans_per_rank(std::size_t rank_count);

class TrackBuilder {
 public:
  /// It holds up to `most_spans` of work and a quarter as many ranges, and only those that overlap `window`.
  explicit TrackBuilder(std::size_t most_spans, Period window = Period::always())
      : most_spans_(most_spans), window_(window) {}

  /// Compute or a copy: on a stream if the card took its times, and else on a thread, where only the outermost of
  /// nested spans count. `launch` is an id of a `LaunchTable`.
  void add_work(std::uint32_t track, Span span, std::string_view name, std::optional<std::uint32_t> launch = {});
  /// What a host thread did or waited for.
  void add_range(ThreadId thread, Period time, SpanKind kind, std::string_view name);

  bool has_work() const { return work_count_ != 0; }
  void drop_work();
  /// Sets `Span::launched` where the sorted table tells it.
  void find_launches(const LaunchTable& launches);

  /// Moves the tracks and their names to the rank, with `shift` added to all times. The ids of the names leave room
  /// for those that the reader counts from 1.
  SpanLoss finish(RankRecord& rank, Time shift = 0);

 private:
  struct Work {
    std::deque<Span> spans;  ///< It grows without a second copy.
    std::unordered_map<NameId, KernelTotal> merged;
  };

  NameId id_of(std::string_view name);
  void merge_work();
  void drop_short_ranges();

  std::size_t most_spans_;
  Period window_;
  std::map<std::pair<Track::Kind, std::uint32_t>, Work> work_;
  std::size_t work_count_ = 0;
  std::vector<std::pair<ThreadId, Span>> ranges_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, NameId> name_ids_;
  std::size_t name_bytes_ = 0;
  SpanLoss loss_;
};

/// Drops the spans that lie wholly outside the window, and cuts the others to it.
void keep_spans_within(const Period& window, RankRecord& rank);

}  // namespace hccl_diag::collectives
