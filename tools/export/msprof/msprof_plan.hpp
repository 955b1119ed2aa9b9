// msprof's records name no op. It joins them by thread id and by whose time span holds whose timestamp, and it drops
// what does not fit without a word. So before any record is written, every op and task gets a place that fits:
//
//   thread    |------------- op -------------|  |-- next op --|     ops of a thread never touch
//               |-task-| |-task-|   |-task-|                        nor do the tasks of an op, and none is empty
//   device      |------- task -------|                              the recorded times, which may overlap
//                        |-task-|   |-task-|
#pragma once

#include <cstdint>
#include <vector>

#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

struct PlacedTask {
  const Task* task = nullptr;
  Period host;
  Period device;
  std::uint16_t stream = 0;  ///< Below 2048. No other task of the device has the same stream and id.
  std::uint16_t id = 0;
  std::uint32_t plane = 0;  ///< 0 for the op's main stream, which every op with tasks has.
};

struct PlacedOp {
  CallRef call;
  Period host;
  ThreadId thread = 0;  ///< Its own, unless another op occupies that.
  std::vector<PlacedTask> tasks;
};

struct MsprofPlan {
  std::vector<PlacedOp> ops;  ///< By beginning.
  Period period;              ///< Holds every span.
  std::uint64_t tasks = 0;
  std::uint64_t tasks_left_out = 0;  ///< They have no time, or their op is not held.
};

/// The first id of the threads that take the ops which overlap another. Linux never gives out so high a one.
inline constexpr ThreadId first_spare_thread = 5'000'000;

/// Points into `rank`. Throws `Error` if a device has more tasks than msprof can number.
MsprofPlan plan_for_msprof(const RankRecord& rank);

}  // namespace hccl_diag::collectives
