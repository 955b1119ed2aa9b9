// Writes real captures of a made-up job, with no thread and no clock.
//
//   ScriptedJob job(4);
//   job.all_call(job.world, all_reduce(1024));
//   job[2].pass(5 * millisecond).call(job.world, send_to(3));
//   job.exit();
//   const Job model = job.load();
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/capture/writer/capture_writer.hpp"
#include "backends/capture/writer/crash_ring.hpp"
#include "formats/load.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::test {

using collectives::millisecond;
using collectives::second;

/// 2026-01-01 00:00:00 UTC.
inline constexpr Time script_epoch = 1'767'225'600 * second;

// Blocking calls on FP32 values.
Op collective(OpKind kind, std::uint64_t count = 0, Rank root = no_rank);
Op all_reduce(std::uint64_t count = 256);
Op send_to(Rank peer, std::int32_t tag = 0, std::uint64_t count = 256);
Op receive_from(Rank peer, std::int32_t tag = 0, std::uint64_t count = 256);
Op non_blocking(Op op);
Op launch_only(Op op);

struct ScriptOptions {
  std::filesystem::path directory;  ///< By default a temporary one.
  Time start = script_epoch;
  std::uint32_t ranks_per_host = 8;
  std::string host_prefix = "node";
  Time clock_offset_per_host = 0;  ///< Each host's clock is this far ahead of the one before.
  std::string run = "none";
  std::uint32_t restarts = 0;
  std::uint64_t max_bytes = capture::default_max_bytes;
};

/// One process with one rank. Communicators go by name. Its time moves only when told.
class ScriptedRank {
 public:
  ScriptedRank(Rank rank, std::uint32_t world_size, const ScriptOptions& options, const std::filesystem::path& rings);

  /// `info` gives its role, identity and parent.
  void join(const std::string& comm, const std::vector<Rank>& members, bool tells_members = true, CommInfo info = {});
  void leave(const std::string& comm);

  /// True time, without its host's clock offset.
  Time now() const { return now_; }
  /// Lives on, with heartbeats.
  ScriptedRank& pass(Time duration) { return pass_until(now_ + duration); }
  ScriptedRank& pass_until(Time time);
  /// Passes it without a heartbeat.
  ScriptedRank& freeze(Time duration) {
    last_commit_ = now_ += duration;
    return *this;
  }

  /// Sets the op's id, time and pair number.
  OpId begin(const std::string& comm, Op op);
  void mark(const std::string& comm, OpId op, Mark mark);
  void end(const std::string& comm, OpId op, OpEnd how = {});
  /// Begins, passes `duration`, and ends or, for a launch-only op, marks it as launched.
  OpId call(const std::string& comm, const Op& op, Time duration = millisecond);
  /// Its times are taken as distances from now.
  void add_task(const std::string& comm, Task task);
  void step(const std::string& comm, std::uint64_t number);
  /// Records a CardTime, CardNote or HostSpan as it is given.
  void note(const std::string& comm, const auto& event) {
    comms_.at(comm).ring.note(event);
    write(comms_.at(comm), event);
  }

  /// While the level is off, or `dropping`, events reach only the crash ring.
  void set_level(CaptureLevel level);
  void set_dropping(bool dropping) { dropping_ = dropping; }

  /// Writes a chunk. What follows the last chunk is lost unless the ring is left.
  void commit();
  void exit(int status = 0);
  /// Puts a copy of the crash ring into the capture, as made `later` from now.
  void leave_ring(bool alive, Time later = 0);

 private:
  struct Comm {
    CommId id;
    capture::CommRing ring;
    std::uint64_t collectives = 0;
    std::uint64_t point_to_point = 0;
    std::map<std::pair<OpKind, Rank>, std::uint32_t> pairs;
  };

  Anchor anchor() const;
  void write(const Comm& comm, const Event& event);

  std::filesystem::path directory_;
  std::filesystem::path rings_;
  Time now_;
  Time last_commit_;
  Time clock_offset_;
  ProcessInfo process_;
  std::unique_ptr<capture::CrashRing> ring_;
  capture::CaptureWriter writer_;
  std::map<std::string, Comm> comms_;
  CommId last_comm_ = no_comm;
  CaptureLevel level_ = CaptureLevel::tasks;
  bool dropping_ = false;
};

class ScriptedJob {
 public:
  static inline const std::string world = "world";

  /// All ranks have joined `world`.
  explicit ScriptedJob(std::uint32_t size, ScriptOptions options = {});

  ScriptedRank& operator[](Rank rank) { return ranks_.at(rank); }
  auto begin() { return ranks_.begin(); }
  auto end() { return ranks_.end(); }

  /// Its members join it. Returns its name.
  std::string add_comm(const std::string& name, const std::vector<Rank>& members);
  /// Each member begins at its own time, and all end `duration` after the last has begun.
  void all_call(const std::string& comm, const Op& op, Time duration = millisecond);
  /// All ranks but `except` live on, until `duration` after the latest rank's time, and commit.
  void pass(Time duration, const std::vector<Rank>& except = {});
  void exit();

  const std::filesystem::path& directory() const { return options_.directory; }
  /// The segments of one rank, oldest first.
  std::vector<std::filesystem::path> segments_of(Rank rank) const;

  /// Warnings are kept in `warnings`.
  collectives::Job load(const collectives::Selection& selection = {});
  std::vector<std::string> warnings;

 private:
  TempDir temporary_;
  ScriptOptions options_;
  std::deque<ScriptedRank> ranks_;
  std::map<std::string, std::vector<Rank>> members_;
};

}  // namespace hccl_diag::test
