#include "live/snapshot/snapshot.hpp"

#include <algorithm>

#include "backends/capture/format/file_names.hpp"
#include "backends/capture/reader/live_rings.hpp"
#include "backends/capture/reader/segment_reader.hpp"
#include "formats/archive/archive_writer.hpp"
#include "formats/capture/attempts.hpp"
#include "formats/capture/telling_segments.hpp"
#include "io/error.hpp"

namespace hccl_diag::collectives {
namespace {

/// A process's files at one moment.
struct Still {
  RecordedProcess process;
  std::uint64_t newest_size = 0;  ///< The size of its newest segment.
  bool is_alive_here = false;
};

/// Copies its rings. A living process's newest segment is copied too, up to its last whole chunk, as it may be
/// rotated away before its turn comes.
Still hold_still(RecordedProcess process, const WarningSink& warn) {
  Still still;
  for (const auto& ring : std::exchange(process.rings, {})) {
    std::optional<std::string> bytes = capture::copy_ring(ring->path());
    if (!bytes) continue;  // Its process has just exited.
    const std::optional<capture::RingSnapshot> parsed = capture::parse_ring(*bytes);
    still.is_alive_here |= parsed && parsed->alive && ring->path().parent_path() == capture::shared_memory_directory;
    process.rings.push_back(file_in_memory(ring->path(), std::move(*bytes)));
  }
  if (still.is_alive_here && !process.segments.empty()) {
    auto& newest = process.segments.back();
    std::string bytes = read_or_warn(*newest, max_segment_bytes, warn);
    capture::SegmentReader reader;
    reader.scan(bytes);
    bytes.resize(reader.consumed());
    newest = file_in_memory(newest->path(), std::move(bytes));
  }
  still.newest_size = process.segments.empty() ? 0 : process.segments.back()->size();
  still.process = std::move(process);
  return still;
}

std::size_t first_segment_since(const RecordedProcess& process, Time since) {
  std::size_t first = first_telling_segment(process.segments);
  if (process.period.end < since) return first;
  while (first > 0 && first_chunk_time(process, *process.segments[first]).value_or(end_of_time) >= since) --first;
  return first;
}

void add_pieces(const Still& still, Time since, std::vector<SnapshotPlan::Piece>& pieces) {
  const RecordedProcess& process = still.process;
  if (!process.rings.empty()) {
    const auto& ring = process.rings.back();  // The one from shared memory, if there is one.
    pieces.push_back({capture::file_stem(process.info) + std::string(capture::ring_extension), ring, ring->size()});
  }
  for (std::size_t at = first_segment_since(process, since); at < process.segments.size(); ++at) {
    const auto& segment = process.segments[at];
    std::string name = segment->path().filename();
    if (!name.ends_with(capture::segment_extension)) name += capture::segment_extension;
    pieces.push_back({name, segment, at + 1 == process.segments.size() ? still.newest_size : segment->size()});
  }
}

std::vector<Still> survey_stills(std::span<const std::filesystem::path> directories, const WarningSink& warn) {
  // All are held before any is surveyed, so that no rank seems to have outlived the others.
  std::vector<Still> held;
  for (RecordedProcess& process : group_capture_files(list_input_files(directories, warn), warn)) {
    held.push_back(hold_still(std::move(process), warn));
  }
  std::vector<Still> stills;
  for (Still& still : held) {
    if (survey(still.process, warn)) stills.push_back(std::move(still));
  }
  if (stills.empty()) fail("{}: holds no capture; `hccl-diag record` makes one", directories.front().string());
  return stills;
}

}  // namespace

SnapshotPlan plan_snapshot(std::span<const std::filesystem::path> directories, const SnapshotOptions& options,
                           const WarningSink& warn) {
  const std::vector<Still> stills = survey_stills(directories, warn);
  std::vector<RecordedProcess> processes;
  processes.reserve(stills.size());
  for (const Still& still : stills) processes.push_back(still.process);
  const std::vector<AttemptMembers> attempts = split_into_attempts(processes);
  const AttemptMembers& latest = attempts.back();

  const auto is_here = [&](std::size_t at) {
    return stills[at].is_alive_here || processes[at].info.host == options.host;
  };
  const bool ran_here = std::ranges::any_of(latest.processes, is_here);
  const auto is_wanted = [&](std::size_t at) { return !ran_here || is_here(at); };

  SnapshotPlan plan;
  Time end = 0;
  for (const std::size_t at : latest.processes) {
    std::vector<Rank>& ranks = is_wanted(at) ? plan.ranks : plan.ranks_of_other_hosts;
    for (const Rank rank : processes[at].ranks) ranks.push_back(latest.rank_of(at, rank));
    if (is_wanted(at)) end = std::max(end, processes[at].period.end);
  }
  const Time since = end - std::min(end, options.last);
  for (const AttemptMembers& each : attempts) {
    if (each.attempt.period.end < since && each.attempt.number + 1 < attempts.size()) continue;
    for (const std::size_t at : each.processes) {
      if (is_wanted(at)) add_pieces(stills[at], since, plan.pieces);
    }
  }
  return plan;
}

void write_snapshot(const SnapshotPlan& plan, Sink& out, const WarningSink& warn) {
  ArchiveWriter archive(out);
  Progress progress("Writing the snapshot", plan.pieces.size());
  for (const SnapshotPlan::Piece& piece : plan.pieces) {
    std::string bytes = read_or_warn(*piece.file, max_segment_bytes, warn);
    bytes.resize(std::min<std::uint64_t>(bytes.size(), piece.size));
    if (!bytes.empty()) archive.add("snapshot/" + piece.name, bytes);
    progress.advance();
  }
  archive.finish();
}

}  // namespace hccl_diag::collectives
