// HCCL's profiling facade on the device, for a kernel library that has us built in. It is a thin layer over device.h.
#pragma once

#include <cstdint>

#include "device.h"

namespace hccl_diag {

using DevId = std::uint32_t;

/// Takes a communicator's threads and their tasks. It does not own the communicator.
class MirrorTaskManagerLite {
 public:
  explicit MirrorTaskManagerLite(HcclComm comm) : comm_(comm) {}

  HcclResult AddThread(std::uint64_t thread) { return hccl_diag_device_add_thread(comm_, thread); }
  HcclResult AddTaskInfo(std::uint64_t thread, const HcclDiagDeviceTask& task) {
    return hccl_diag_device_add_task(comm_, thread, &task);
  }
  HcclComm GetComm() const { return comm_; }

 private:
  HcclComm comm_;
};

class HcclCommProfilingLite {
 public:
  /// The device is the one that runs this code; the parameter keeps HCCL's signature.
  HcclCommProfilingLite(DevId /*deviceId*/, MirrorTaskManagerLite* mirrorTaskManagerLite)
      : tasks_(mirrorTaskManagerLite) {}

  /// Does nothing with a null task manager.
  void ReportAllTasks() {
    if (tasks_ != nullptr) hccl_diag_device_report_tasks(tasks_->GetComm());
  }

  /// Reads the profiler's switches, if it is one that does not call back.
  void UpdateProfStat() { hccl_diag_device_poll(); }

  MirrorTaskManagerLite* GetMirrorTaskManagerLite() const { return tasks_; }

 private:
  MirrorTaskManagerLite* tasks_;
};

}  // namespace hccl_diag
