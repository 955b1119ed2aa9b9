#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "backends/capture/reader/segment_reader.hpp"
#include "formats/capture/activity_log.hpp"
#include "formats/capture/comm_track.hpp"
#include "job/job_assembly.hpp"

namespace hccl_diag::collectives {

/// Turns the chunks of one process, given in order, into the records of its ranks. It reads no file.
class ProcessBuilder {
 public:
  struct Options {
    Period window = Period::always();  ///< Calls that begin outside it are only counted.
    Time horizon = end_of_time;        ///< Whatever happened later is ignored, as if the files had been copied then.
    bool keeps_tasks = false;
    bool is_for_newest_calls =
        false;  ///< Only where ranks stand matters, so communicators that cannot tell are left out.
  };

  ProcessBuilder(ProcessInfo process, const Options& options) : process_(std::move(process)), options_(options) {}
  ProcessBuilder& operator=(const ProcessBuilder&) = delete;

  void read(const capture::Chunk& chunk);
  /// Takes in only what concerns the whole process, such as its losses. It is many times faster than `read`.
  void skim(const capture::Chunk& chunk);

  /// Events were passed over, so what is open may have ended unseen.
  void lose_sight();
  void lose_sight(CommId comm) { track(comm).lose_sight(); }
  /// What lies between the last chunk and the next is damaged or gone.
  void note_missing_data();
  void note_damage() { damaged_ = true; }
  /// The first chunk is the first that the process wrote.
  void note_whole_history() { period_.include(process_.start.wall_ns); }

  /// Call it once, after the chunks.
  void merge(const capture::RingSnapshot& ring);

  /// When the last chunk was written.
  Time time() const { return life_.last_sign; }
  bool has_open_calls() const;
  /// Whether later chunks can hold no more of the window's calls, nor their ends.
  bool has_passed_window() const;
  bool waits_for_unread_call() const;
  bool card_is_behind_read_calls() const;

  /// A record for each global rank that its communicators have, else one for `fallback`. Call it once.
  std::vector<UnmatchedRank> finish(const capture::Definitions& definitions, Rank fallback);

  // For those who follow a process as it writes.

  /// What `merge` and `finish` would give now. Reading can go on.
  std::vector<UnmatchedRank> preview(const std::optional<capture::RingSnapshot>& ring,
                                     const capture::Definitions& definitions, Rank fallback) const;
  /// Keeps memory flat: forgets all but each communicator's newest `kept` calls, and old communicators and gaps.
  void forget_the_past(std::size_t kept);
  bool remembers(CommId comm) const { return tracks_.contains(comm); }

 private:
  /// Its tracks still point to the original's shapes.
  ProcessBuilder(const ProcessBuilder&) = default;

  template <class Handler>
  void decode(const capture::Chunk& chunk, const Handler& handler);
  CommTrack& track(CommId comm);
  std::uint32_t call_site_index(std::uint64_t address);
  void begin(CommId comm, const Op& op);
  void change_level(const LevelChange& change);
  void doubt_old_open_calls();
  void add_membership(CommTrack& own, const CommInfo& info, Time created, UnmatchedRank& rank) const;
  RankRecord common_record(const capture::Definitions& definitions) const;

  ProcessInfo process_;
  Options options_;
  ShapeTable shapes_;
  std::map<CommId, CommTrack> tracks_;
  std::pair<CommId, CommTrack*> last_track_ = {no_comm, nullptr};
  std::map<CommId, CommInfo> ring_comms_;
  /// Maps a call site's address to its index.
  std::unordered_map<std::uint64_t, std::uint32_t> call_sites_ = {{0, 0}};

  CardClocks card_clocks_;
  OwnCost cost_;
  Samples samples_;
  ActivityLog activities_;
  Life life_;
  Loss loss_;
  Period period_;
  Time last_begin_ = 0;
  capture::TimeScale scale_;
  LevelChange level_;
  std::vector<Gap> gaps_;
  bool data_is_missing_ = false;
  bool damaged_ = false;
};

}  // namespace hccl_diag::collectives
