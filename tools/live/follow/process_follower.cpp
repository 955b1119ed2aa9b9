#include "live/follow/process_follower.hpp"

#include <fcntl.h>

#include <cerrno>
#include <utility>

#include "backends/capture/format/file_names.hpp"
#include "formats/capture/newest_chunks.hpp"
#include "formats/capture/telling_segments.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace hccl_diag::collectives::live {

bool ProcessFollower::catch_up(const RecordedProcess& process, const ListedProcess& files, std::size_t kept,
                               const WarningSink& warn) {
  const auto signs = [&] { return std::pair(last_sign(), ring_ ? ring_->last_sign_of_life : 0); };
  const auto signs_before = signs();
  kept_ = kept;
  // The ring comes first: it is removed only after the mark of exit is written, so one of the two is always seen.
  if (!ring_ || ring_->alive) ring_ = read_ring(process, warn);
  if (builder_) {
    read_segments(files, Reading::everything, warn);
  } else {
    begin(process.info, files, Reading::newest_chunks, warn);
    if (builder_->waits_for_unread_call()) begin(process.info, files, Reading::everything, warn);
  }
  return signs() != signs_before;
}

std::vector<UnmatchedRank> ProcessFollower::ranks(const RecordedProcess& process) const {
  std::vector<UnmatchedRank> ranks = builder_->preview(ring_, reader_.definitions(), process.ranks.front());
  for (UnmatchedRank& rank : ranks) rank.record.source = stem_;
  return ranks;
}

void ProcessFollower::begin(const ProcessInfo& process, const ListedProcess& files, Reading reading,
                            const WarningSink& warn) {
  builder_ = std::make_unique<ProcessBuilder>(process, ProcessBuilder::Options());
  const InputFiles segments = segments_of(stem_, files);
  go_to_segment(segments.empty() ? 0 : files.first_segment + first_telling_segment(segments));
  if (segment_ == 0) builder_->note_whole_history();
  read_segments(files, reading, warn);
}

void ProcessFollower::read_segments(const ListedProcess& files, Reading reading, const WarningSink& warn) {
  if (files.first_segment > files.last_segment) return;
  if (segment_ < files.first_segment) {
    builder_->note_missing_data();
    go_to_segment(files.first_segment);
  }
  // A segment is complete before the next one is listed.
  for (;; go_to_segment(segment_ + 1)) {
    read_rest_of_segment(files.directory + '/' + capture::segment_name(stem_, segment_), reading, warn);
    if (segment_ >= files.last_segment) break;
  }
}

void ProcessFollower::read_rest_of_segment(const std::string& path, Reading reading, const WarningSink& warn) {
  const std::uint64_t offset = reader_.consumed();
  const std::optional<std::string> bytes = Descriptor(path, O_RDONLY).read_from(offset, max_segment_bytes);
  if (!bytes) {
    if (errno != ENOENT && errno != ESTALE && !std::exchange(has_warned_, true)) {
      warn(text("{}: cannot read: {}", path, error_text(errno)));
    }
    builder_->note_missing_data();
    return;
  }

  const std::vector<capture::Chunk> chunks = reader_.scan(*bytes);
  const char* expected = bytes->data();
  auto run = chunks.begin();
  for (auto chunk = chunks.begin(); chunk != chunks.end(); ++chunk) {
    if (chunk->definitions.data() != expected + capture::chunk_header_size) {
      read_chunks({std::exchange(run, chunk), chunk}, reading);
      note_damage(path, warn);
    }
    expected = chunk->events.data() + chunk->events.size();
  }
  read_chunks({run, chunks.end()}, reading);
  if (expected != bytes->data() + (reader_.consumed() - offset)) note_damage(path, warn);
}

void ProcessFollower::read_chunks(std::span<const capture::Chunk> chunks, Reading reading) {
  if (chunks.empty()) return;
  if (reading == Reading::newest_chunks) {
    read_newest_chunks(chunks, *builder_);
  } else {
    // A backlog may be a whole segment, whose calls are not to be held all at once.
    std::size_t unpruned_bytes = 0;
    for (const capture::Chunk& chunk : chunks) {
      if (unpruned_bytes > newest_event_bytes) {
        builder_->forget_the_past(kept_);
        unpruned_bytes = 0;
      }
      builder_->read(chunk);
      unpruned_bytes += chunk.events.size();
    }
  }
  builder_->forget_the_past(kept_);
}

void ProcessFollower::go_to_segment(std::uint64_t number) {
  capture::Definitions known = reader_.definitions();
  std::erase_if(known.comms, [&](const auto& entry) { return !builder_->remembers(entry.first); });
  known.names.clear();
  reader_ = capture::SegmentReader(std::move(known));
  segment_ = number;
}

void ProcessFollower::note_damage(const std::string& path, const WarningSink& warn) {
  builder_->note_damage();
  builder_->note_missing_data();
  if (!std::exchange(has_warned_, true)) warn(text("{}: {}", path, reader_.problem(true)));
}

}  // namespace hccl_diag::collectives::live
