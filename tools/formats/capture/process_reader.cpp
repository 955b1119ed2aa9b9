#include "formats/capture/process_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "formats/capture/newest_chunks.hpp"
#include "formats/capture/process_builder.hpp"

namespace hccl_diag::collectives {
namespace {

/// An event is in a chunk that was written no later than this after it.
constexpr Time longest_write_delay = 5 * second;

/// Chunks that follow one another with nothing lost between them.
struct ChunkRun {
  std::vector<capture::Chunk> chunks;
  bool follows_damage = false;
};

/// A segment in memory. The last run is empty if the file ends in damage.
struct LoadedSegment {
  std::string bytes;
  std::vector<ChunkRun> runs;
  std::optional<std::uint64_t> number;
  bool damaged = false;
};

class ProcessReader {
 public:
  ProcessReader(const RecordedProcess& process, const WarningSink& warn) : process_(process), warn_(warn) {}

  std::vector<UnmatchedRank> read_window(const Period& window, bool with_tasks) {
    ProcessBuilder builder(process_.info, {.window = window, .keeps_tasks = with_tasks});
    const auto is_past_window = [&](Time time) { return time > window.end && time - window.end > longest_write_delay; };
    LoadedSegment segment;
    const std::size_t first = window.begin == 0 ? 0 : std::max<std::size_t>(segments_begun_by(window.begin - 1), 1) - 1;
    std::size_t next = first;
    // The ends of the window's calls are followed through one more segment at most.
    bool has_all = false;
    for (bool was_past = false; next < process_.segments.size() && !has_all; ++next) {
      const bool is_past = is_past_window(builder.time());
      if (is_past && (std::exchange(was_past, true) || !builder.has_open_calls())) break;
      load(next, segment);
      feed(segment, builder, [&](std::span<const capture::Chunk> chunks) {
        for (const capture::Chunk& chunk : chunks) {
          has_all || time_of(chunk) < window.begin ? builder.skim(chunk) : builder.read(chunk);
          has_all = has_all || builder.has_passed_window();
        }
      });
    }
    if (next < process_.segments.size()) {
      builder.lose_sight();
    } else if (const std::optional<capture::RingSnapshot> ring = read_ring(process_, warn_)) {
      builder.merge(*ring);
    }
    std::vector<UnmatchedRank> ranks = finish(builder);
    for (UnmatchedRank& rank : ranks) {
      rank.record.lacks_beginning = first == 0 && first_number_ > 0 && rank.record.period.begin > window.begin;
    }
    return ranks;
  }

  std::vector<UnmatchedRank> read_newest(Time horizon) {
    const Time last_write = horizon + std::min(longest_write_delay, end_of_time - horizon);
    const std::size_t count = horizon == end_of_time ? process_.segments.size() : segments_begun_by(last_write) + 1;

    // A rank that has hung for days has whole segments of nothing but heartbeats.
    std::deque<LoadedSegment> segments;
    std::size_t event_bytes = 0;
    std::size_t unread = std::min(count, process_.segments.size());
    while (unread > 0 && event_bytes < newest_event_bytes) {
      load(--unread, segments.emplace_front());
      event_bytes += event_bytes_until(horizon, segments.front());
    }
    const std::optional<capture::RingSnapshot> ring = read_ring(process_, warn_);

    // The calls by which a host is ahead of its card may begin in the segment before.
    bool may_load_more = true;
    for (bool reads_all = horizon != end_of_time;; reads_all = true) {
      ProcessBuilder builder(process_.info, {.window = {0, horizon}, .horizon = horizon, .is_for_newest_calls = true});
      last_number_.reset();
      for (const LoadedSegment& segment : segments) {
        feed(segment, builder, [&](std::span<const capture::Chunk> chunks) {
          if (!reads_all) return read_newest_chunks(chunks, builder);
          for (const capture::Chunk& chunk : chunks) builder.read(chunk);
        });
      }
      const bool is_behind = builder.card_is_behind_read_calls();
      if (ring) builder.merge(*ring);
      if (!reads_all && (is_behind || builder.waits_for_unread_call())) continue;
      if (!is_behind || unread == 0 || !std::exchange(may_load_more, false)) return finish(builder);
      load(--unread, segments.emplace_front());
    }
  }

 private:
  Time time_of(const capture::Chunk& chunk) const {
    return capture::TimeScale(process_.info.start, chunk.anchor).anchor_ns();
  }

  /// It stops counting once there are enough.
  std::size_t event_bytes_until(Time horizon, const LoadedSegment& segment) const {
    std::size_t total = 0;
    for (const ChunkRun& run : segment.runs) {
      for (const capture::Chunk& chunk : run.chunks) {
        if (total < newest_event_bytes && time_of(chunk) <= horizon) total += call_bytes_of(chunk);
      }
    }
    return total;
  }

  /// How many segments had their first chunk by `time`. One whose first chunk is damaged goes with the next.
  std::size_t segments_begun_by(Time time) const {
    const auto had_begun = [&](const std::shared_ptr<const InputFile>& segment) {
      for (const auto* at = &segment; at != process_.segments.data() + process_.segments.size(); ++at) {
        if (const std::optional<Time> first = first_chunk_time(process_, **at)) return *first <= time;
      }
      return false;
    };
    return static_cast<std::size_t>(std::ranges::partition_point(process_.segments, had_begun) -
                                    process_.segments.begin());
  }

  /// The writer of the newest segment may be in the middle of a chunk.
  bool may_grow(std::size_t index) const {
    if (index + 1 != process_.segments.size() || !process_.segments[index]->is_on_disk()) return false;
    const std::optional<capture::RingSnapshot> ring = read_ring(process_, [](std::string_view) {});
    return ring && ring->alive;
  }

  void load(std::size_t index, LoadedSegment& segment) {
    const InputFile& file = *process_.segments[index];
    segment = {.bytes = read_or_warn(file, max_segment_bytes, warn_), .runs = {{}}};
    // The segment has been deleted by rotation since it was listed.
    if (segment.bytes.empty() && file.is_on_disk() && !std::filesystem::exists(file.path())) return;

    definitions_.process.reset();
    capture::SegmentReader reader(std::move(definitions_));
    const std::vector<capture::Chunk> chunks = reader.scan(segment.bytes);
    definitions_ = reader.definitions();
    if (definitions_.process) segment.number = definitions_.segment;
    const std::string problem = reader.problem().empty() ? std::string() : reader.problem(may_grow(index));
    segment.damaged = !problem.empty();
    if (segment.damaged) warn_(fmt::format("{}: {}", file.path().string(), problem));

    const char* expected = segment.bytes.data();
    for (const capture::Chunk& chunk : chunks) {
      if (segment.damaged && chunk.definitions.data() != expected + capture::chunk_header_size) {
        segment.runs.push_back({.follows_damage = true});
      }
      segment.runs.back().chunks.push_back(chunk);
      expected = chunk.events.data() + chunk.events.size();
    }
    if (segment.damaged && (chunks.empty() || expected != segment.bytes.data() + segment.bytes.size())) {
      segment.runs.push_back({.follows_damage = true});
    }
  }

  template <class ReadChunks>
  void feed(const LoadedSegment& segment, ProcessBuilder& builder, const ReadChunks& read_chunks) {
    if (segment.damaged) builder.note_damage();
    if (segment.number == 0) builder.note_whole_history();
    if (segment.number && last_number_ && *segment.number != *last_number_ + 1) builder.note_missing_data();
    if (!first_number_) first_number_ = segment.number;
    if (segment.number) last_number_ = segment.number;
    for (const ChunkRun& run : segment.runs) {
      if (run.follows_damage) builder.note_missing_data();
      read_chunks(run.chunks);
    }
  }

  std::vector<UnmatchedRank> finish(ProcessBuilder& builder) const {
    std::vector<UnmatchedRank> ranks = builder.finish(definitions_, process_.ranks.front());
    const InputFiles& files = process_.segments.empty() ? process_.rings : process_.segments;
    for (UnmatchedRank& rank : ranks) rank.record.source = files.back()->path();
    return ranks;
  }

  const RecordedProcess& process_;
  const WarningSink& warn_;
  capture::Definitions definitions_;
  std::optional<std::uint64_t> first_number_;
  std::optional<std::uint64_t> last_number_;
};

}  // namespace

std::vector<UnmatchedRank> read_process(const RecordedProcess& process, const Period& window, Depth depth,
                                        const WarningSink& warn) {
  ProcessReader reader(process, warn);
  return depth == Depth::newest ? reader.read_newest(window.end) : reader.read_window(window, depth == Depth::tasks);
}

}  // namespace hccl_diag::collectives
