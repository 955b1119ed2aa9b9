#pragma once

#include <hccl_diag/device.h>

#include <memory>
#include <optional>
#include <vector>

#include "device/device_switches.hpp"
#include "device/task_queue.hpp"

namespace hccl_diag::device {

struct Comm {
  CommInfo info;
  std::optional<profapi::DeviceOp> op;  ///< The op that the communicator is running.
  std::vector<TaskQueue> queues;
  std::optional<OpInfoRing> op_infos;  ///< Only a 910-series communicator has them.

  /// Null if the thread was not added.
  TaskQueue* queue_of(std::uint64_t thread);
};

/// All that the device library knows. The entry points check their arguments, and this does the work.
class State {
 public:
  /// Never destroyed, so that the profiler's callback stays safe to the end of the process.
  static State& instance();

  HcclDiagDeviceAdapter adapter = HCCL_DIAG_DEVICE_ADAPTER_INIT;
  Switches switches;

  /// Empty if the process has no usable profiler. The first call that succeeds links to it.
  std::optional<HcclComm> create(CommInfo info, bool is_910_series);
  bool destroy(HcclComm handle);

  /// Null for a handle that is unknown or destroyed.
  Comm* find(HcclComm handle);
  Comm* current_comm() { return adapter.current_comm == nullptr ? nullptr : find(adapter.current_comm()); }

  bool is_950_or_960() const { return adapter.chip == HCCL_DIAG_CHIP_950 || adapter.chip == HCCL_DIAG_CHIP_960; }
  std::uint64_t refused_records() const { return reporter_ ? reporter_->refused_records() : 0; }

  void poll();
  void add_task(Comm& comm, TaskQueue& queue, profapi::DeviceTask task);
  void report_tasks(Comm& comm);
  void report_op(const Comm& comm, const profapi::DeviceOp& op);
  void report_edge(profapi::KernelEdge edge, std::uint32_t stream, std::uint32_t task);

 private:
  bool link_to_profiler();
  void drain(const Comm& comm, TaskQueue& queue);
  std::optional<profapi::KernelIds> kernel_ids() const;
  Time now() const;

  profapi::DeviceProfiler profiler_;
  std::unique_ptr<profapi::DeviceReporter> reporter_;  ///< Set before the first communicator or switch.
  std::vector<Comm> comms_;                            ///< Indexed by id, which is also the handle.
  CommId last_id_ = no_comm;
};

}  // namespace hccl_diag::device
