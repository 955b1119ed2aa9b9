#pragma once

#include <cstdint>
#include <string>

#include "events/ids.hpp"

namespace hccl_diag {

/// One instant on three clocks.
struct Anchor {
  Time ticks = 0;
  std::uint64_t wall_ns = 0;    ///< CLOCK_REALTIME
  std::uint64_t steady_ns = 0;  ///< CLOCK_MONOTONIC

  bool operator==(const Anchor&) const = default;
};

/// Who wrote a capture.
struct ProcessInfo {
  std::uint64_t id = 0;  ///< Random: containers reuse process ids.
  std::uint32_t pid = 0;
  std::string host;
  std::string program;
  Rank rank = no_rank;           ///< The launcher's word. Each communicator has a global rank too, which wins.
  std::uint32_t world_size = 0;  ///< The launcher's word, or 0.
  std::string run;               ///< The launcher's id of the job: the same on all hosts, but not always unique.
  std::uint32_t attempt = 0;     ///< How often the launcher has restarted the job.
  std::string recording;         ///< Unique to one `hccl-diag record` command, of which a job may have several.
  Anchor start;

  bool operator==(const ProcessInfo&) const = default;
};

/// A process's totals so far. <hccl_diag/control.h> explains each.
struct Loss {
  std::uint64_t dropped_calls = 0;
  std::uint64_t abandoned_messages = 0;
  std::uint64_t refused_records = 0;
  std::uint64_t uncached_records = 0;
  std::uint64_t unwritten_events = 0;

  bool operator==(const Loss&) const = default;
};

/// What recording has cost the process so far.
struct OwnCost {
  Time time = 0;
  std::uint64_t call_ns = 0;    ///< Spent in our wrappers on the job's threads. 0 if none of them measures it.
  std::uint64_t thread_ns = 0;  ///< CPU time of our own threads.

  bool operator==(const OwnCost&) const = default;
};

/// How much the capture takes.
enum class CaptureLevel : std::uint8_t { off, ops, tasks };

/// The level in force from `time` on. Until the first of these, it is `tasks`.
struct LevelChange {
  Time time = 0;
  CaptureLevel level = CaptureLevel::tasks;

  bool operator==(const LevelChange&) const = default;
};

/// The process called `exit` or returned from `main`. Nothing follows.
struct Exit {
  Time time = 0;
  std::int32_t status = 0;

  bool operator==(const Exit&) const = default;
};

}  // namespace hccl_diag
