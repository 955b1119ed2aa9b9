// msprof's records name no op. It joins them by thread id and by whose time span holds whose timestamp, and it drops
// what does not fit without a word. So before any record is written, every op and task gets a thread and times that
// fit:
//
//   thread    |------------- op -------------|  |-- next op --|     ops of a thread never touch
//               |-task-| |-task-|   |-task-|                        nor do the tasks of an op, and none is empty
//   device      |------- task -------|                              the recorded times, which may overlap
//                        |-task-|   |-task-|
#pragma once

#include <cstdint>
#include <vector>

#include "export/msprof/msprof_tasks.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

struct PlannedTask {
  const Task* task = nullptr;  ///< For padding, this is the payload that it follows.
  MsprofTaskKind kind;
  bool is_padding = false;
  Period host;
  Period device;
  std::uint16_t stream = 0;  ///< Below 2048. No other task of the device has the same stream and id.
  std::uint16_t id = 0;
  std::uint32_t plane = 0;  ///< 0 for the op's main stream, which every op with tasks has.
};

struct PlannedOp {
  CallRef call;
  Period host;
  ThreadId thread = 0;  ///< The op's real thread, or a spare one if it overlaps another op there.
  std::vector<PlannedTask> tasks;
};

/// How many recorded tasks were written, and what had to be changed or made up.
struct MsprofTaskCounts {
  std::uint64_t written = 0;
  std::uint64_t left_out = 0;  ///< They have no time, or their op is not held.
  std::uint64_t padded_payloads = 0;
  std::uint64_t substituted_links = 0;
};

struct MsprofPlan {
  std::vector<PlannedOp> ops;  ///< By beginning.
  Period period;               ///< Holds every span.
  MsprofTaskCounts counts;
};

/// The first id of the threads that take the ops which overlap another. Linux never gives out so high a one.
inline constexpr ThreadId first_spare_thread = 5'000'000;

/// The result points into `rank`. Throws `Error` if a device has more tasks than msprof can number.
MsprofPlan plan_for_msprof(const Job& job, const RankRecord& rank);

}  // namespace hccl_diag::collectives
