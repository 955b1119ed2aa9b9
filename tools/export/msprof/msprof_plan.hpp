#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/profapi/wire/envelopes.hpp"
#include "events/op.hpp"
#include "events/task.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

// How a task must be described for msprof to count it, and the two records of a task that HCCL itself never writes.

/// What the runtime and the hardware call a kind of task.
struct RuntimeTaskType {
  std::uint32_t code;
  std::string_view name;
  std::uint16_t queue_entry;
};

enum class RdmaType : std::uint32_t { notify = 0, payload = 1, none = UINT32_MAX };

struct MsprofTaskKind {
  std::string_view name;
  RuntimeTaskType runtime;
  std::uint32_t transport;
  RdmaType rdma_type = RdmaType::none;
  Link link = Link::unknown;
  bool link_is_substituted = false;  ///< The task named no link, or one that msprof does not know.

  /// A transfer always has a link. So has an RDMA notification, which moves no data.
  bool moves_data() const { return link != Link::unknown && rdma_type != RdmaType::notify; }
};

/// Returns HCCL's name, or one in its style for a kind that HCCL lacks.
std::string msprof_op_name(OpKind kind);

/// msprof knows a wait by the name Notify_Wait. It knows a transfer as an RDMA payload, or by the name Memcpy or
/// Reduce_Inline with the SDMA transport and a link inside a host. Other waits and transfers are described as the
/// nearest of these, or they would count for nothing.
MsprofTaskKind msprof_kind_of(const Task& task, bool over_rdma);

/// The kind of the tasks that the export adds behind an RDMA payload.
MsprofTaskKind msprof_padding_kind();

/// The runtime's record of a task's launch.
struct TaskTrackPayload {
  static constexpr std::uint16_t level = 5000;
  static constexpr std::uint32_t type = 802;

  std::uint16_t device = 0;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
  std::uint16_t batch = 0;
  std::uint64_t task_type = 0;
  profapi::StringId kernel_name = 0;
};
static_assert(sizeof(profapi::Compact<TaskTrackPayload>) == 64);

/// The hardware's record of a task's start or end.
struct SchedulerRecord {
  static constexpr int queue_entry_shift = 10;

  std::uint16_t header = 0;  ///< The queue entry type in the top six bits, and 1 for an end.
  std::uint16_t magic = 0x6BD3;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
  std::uint64_t ticks = 0;
  std::uint8_t unused[48] = {};
};
static_assert(sizeof(SchedulerRecord) == 64);

// msprof's records name no op. It joins them by thread id and by whose time span holds whose timestamp, and it drops
// what does not fit without a word. So before any record is written, every op and task gets a thread and times that
// fit:
//
//   thread    |------------- op -------------|  |-- next op --|     ops of a thread never touch
//               |-task-| |-task-|   |-task-|                        nor do the tasks of an op, and none is empty
//   device      |------- task -------|                              the recorded times, which may overlap
//                        |-task-|   |-task-|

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
