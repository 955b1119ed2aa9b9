// HCCL's profiling facade, for a library that links us in place of its own module. It is a thin layer over api.h.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "api.h"

namespace hccl_diag {

struct Mc2CommInfo {
  std::uint32_t FreeStreamId = 0;  ///< The stream of the KFC kernel.
  std::vector<std::uint32_t> streamsId;
  std::uint32_t parentRankId = 0;
};

/// Takes a communicator's op and tasks. It does not own the communicator.
class MirrorTaskManager {
 public:
  /// `name` is the one that `comm` was created with.
  MirrorTaskManager(HcclComm comm, std::string name) : comm_(comm), name_(std::move(name)) {}

  HcclResult SetCurrDfxOpInfo(HcclDfxOpInfo& op) { return HcclDfxRegOpInfoByCommId(name_.data(), &op); }
  HcclResult AddTaskInfo(const HcclDiagTask& task) { return hccl_diag_add_task(comm_, &task); }
  HcclComm GetComm() const { return comm_; }

 private:
  HcclComm comm_;
  std::string name_;
};

/// With a null task manager, every method does nothing.
class HcclCommProfiling {
 public:
  /// The device is the communicator's own; the parameter keeps HCCL's signature.
  HcclCommProfiling(std::uint32_t /*deviceId*/, MirrorTaskManager* mirrorTaskManager) : tasks_(mirrorTaskManager) {}

  /// `cachedReq` keeps the records too, to be sent again whenever profiling starts.
  void ReportAllTasks(bool cachedReq = false) { report(HCCL_DIAG_REPORT_TASKS, cached(cachedReq)); }

  /// The current op, from `beginTime` to now. `opbased` adds its API records.
  void ReportOp(std::uint64_t beginTime, bool cachedReq, bool opbased) {
    report(HCCL_DIAG_REPORT_OP, cached(cachedReq) | (opbased ? HCCL_DIAG_REPORT_HOST_API : 0), beginTime);
  }

  /// As in HCCL, `commTag` reaches no record.
  HcclResult ReportKernel(std::uint64_t beginTime, const std::string& /*commTag*/, const std::string& kernelName,
                          std::uint32_t threadId, bool cachedReq) {
    return report(HCCL_DIAG_REPORT_KERNEL, cached(cachedReq), beginTime, kernelName.c_str(), threadId);
  }

  void ReportMc2CommInfo(const Mc2CommInfo& mc2CommInfo) {
    HcclDiagMc2 mc2 = HCCL_DIAG_MC2_INIT;
    mc2.parent_rank = mc2CommInfo.parentRankId;
    mc2.kfc_stream = mc2CommInfo.FreeStreamId;
    mc2.stream_count = static_cast<std::uint32_t>(mc2CommInfo.streamsId.size());
    mc2.streams = mc2CommInfo.streamsId.data();
    hccl_diag_report_mc2(comm(), &mc2);
  }

  /// Discards the tasks that were pending when task details were switched on.
  void UpdateProfStat() { report(HCCL_DIAG_REPORT_RESET, 0); }

  MirrorTaskManager* GetMirrorTaskManager() const { return tasks_; }

 private:
  static std::uint32_t cached(bool is_cached) { return is_cached ? HCCL_DIAG_REPORT_CACHED : 0; }

  HcclComm comm() const { return tasks_ == nullptr ? nullptr : tasks_->GetComm(); }

  HcclResult report(std::uint32_t kind, std::uint32_t flags, std::uint64_t begin = 0, const char* name = nullptr,
                    std::uint32_t thread = 0) const {
    const HcclDiagReport part = {sizeof(HcclDiagReport), kind, flags, thread, begin, name};
    return hccl_diag_report(comm(), &part);
  }

  MirrorTaskManager* tasks_;
};

}  // namespace hccl_diag
