#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "backends/capture/writer/chunk_builder.hpp"
#include "backends/capture/writer/segment_series.hpp"
#include "events/loss_counters.hpp"

namespace hccl_diag::capture {

inline constexpr std::uint64_t default_max_bytes = std::uint64_t{256} << 20;
inline constexpr std::uint64_t least_max_bytes = 64 << 10;

/// Writes one process's capture. It has no clock or thread of its own, so generators and tests use it too.
/// Events that cannot be written are counted, each cause is warned of once, and writing goes on when it can.
class CaptureWriter {
 public:
  struct Options {
    std::string directory;
    std::uint64_t max_bytes = default_max_bytes;
    ProcessInfo process;
    std::function<Anchor()> now;  ///< Asked as each chunk is written.
    Dictionaries dictionaries;
    std::function<void(std::string_view)> warn;
    std::function<OwnCost()> cost;  ///< If given, each chunk states it.
  };

  CaptureWriter(Options options, LossCounters& loss);

  /// A communicator must be open for the calls that name it.
  void open(std::shared_ptr<const CommInfo> comm);
  void write(CommId comm, std::span<const Event> events);
  void set_dropped_calls(CommId comm, std::uint64_t total);
  void close(CommId comm);

  /// Samples hold totals, so those that cannot be written do not count as lost.
  void write(const Samples& samples);

  /// Only notes the level: leaving events out is up to those who send them.
  void set_level(const LevelChange& change);

  bool has_uncommitted() const { return chunk_.size() != 0 || loss_.read() != stored_loss_; }

  bool is_remote() const { return segments_.is_remote(); }

  /// How many events have been written or counted as unwritten. Any thread may ask.
  std::uint64_t events_settled() const { return events_settled_; }

  /// Writes what was gathered as one chunk. With nothing gathered, that is a heartbeat. Returns whether it worked.
  bool commit();

  /// Commits, with the mark of a clean exit.
  bool finish(const Exit& exit);

 private:
  struct OpenComm {
    std::shared_ptr<const CommInfo> info;
    CommProgress progress;
    std::map<CardNoteKind, CardNote> notes;
  };

  void append_progress(const OpenComm& comm);
  void restate_if_due();
  void warn_of(int cause);

  Options options_;
  LossCounters& loss_;
  SegmentSeries segments_;
  ChunkBuilder chunk_;
  std::map<CommId, OpenComm> comms_;
  LevelChange level_;
  Loss stored_loss_;
  std::uint64_t events_in_chunk_ = 0;
  std::atomic<std::uint64_t> events_settled_ = 0;
  bool must_restate_ = false;
  bool has_exited_ = false;
  std::set<int> warned_causes_;
};

}  // namespace hccl_diag::capture
