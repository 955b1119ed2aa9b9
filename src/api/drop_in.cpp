// The host functions of hccl_diag.h and hcomm_diag.h. HCCL fails a collective on any result but 0, so the checks, their
// order and their codes are libhcomm's. A communicator that is not ours is left to the real HCCL, if one is loaded.
#include <cstddef>
#include <cstring>

#include "hccl/hcomm_diag.h"
#include "host/ascend_runtime.hpp"
#include "host/boundary.hpp"
#include "host/clock.hpp"
#include "host/comm_table.hpp"
#include "host/names.hpp"
#include "host/observe.hpp"
#include "host/op_info.hpp"
#include "host/real_hccl.hpp"

static_assert(sizeof(HcclResult) == 4);
static_assert(sizeof(HcclDfxOpInfo) == 504 && alignof(HcclDfxOpInfo) == 8);
static_assert(offsetof(HcclDfxOpInfo, beginTime) == 16 && offsetof(HcclDfxOpInfo, endTime) == 24);
static_assert(offsetof(HcclDfxOpInfo, opMode) == 32 && offsetof(HcclDfxOpInfo, opType) == 36);
static_assert(offsetof(HcclDfxOpInfo, reduceOp) == 40 && offsetof(HcclDfxOpInfo, dataType) == 44);
static_assert(offsetof(HcclDfxOpInfo, outputType) == 48 && offsetof(HcclDfxOpInfo, dataCount) == 56);
static_assert(offsetof(HcclDfxOpInfo, root) == 64 && offsetof(HcclDfxOpInfo, algTag) == 68);
static_assert(offsetof(HcclDfxOpInfo, engine) == 356 && offsetof(HcclDfxOpInfo, cpuTsThread) == 360);
static_assert(offsetof(HcclDfxOpInfo, cpuWaitAicpuNotifyIdx) == 368);
static_assert(offsetof(HcclDfxOpInfo, cpuWaitAicpuNotifyId) == 372);
static_assert(offsetof(HcclDfxOpInfo, inputMemAddr) == 376 && offsetof(HcclDfxOpInfo, inputMemSize) == 384);
static_assert(offsetof(HcclDfxOpInfo, outputMemAddr) == 392 && offsetof(HcclDfxOpInfo, outputMemSize) == 400);
static_assert(offsetof(HcclDfxOpInfo, reserve) == 408);

namespace hccl_diag::api {
namespace {

HcclResult result_for_legacy() { return chip_is_910b() ? HCCL_SUCCESS : HCCL_E_NOT_SUPPORT; }

HcclResult register_op(char* comm_name, HcclDfxOpInfo* info) {
  const std::string_view name(comm_name, strnlen(comm_name, max_comm_name + 1));
  HcclComm handle = comm_table.find_by_name(name);
  CommTable::Entry* const entry = comm_table.find(handle);
  if (entry == nullptr) return observe::register_op(comm_name, info);
  if (info == nullptr) return HCCL_E_PTR;
  if (entry->comm.is_legacy()) return result_for_legacy();

  info->beginTime = now();
  if (info->reduceOp > HCCL_DIAG_MIN && info->reduceOp != HCCL_DIAG_NO_REDUCE) return HCCL_E_INTERNAL;
  Op op = op_of(*info, entry->comm.recent_names());
  return entry->comm.begin(handle, op, true);
}

HcclResult report_registered_op(Communicator& comm, HcclComm handle, Time begin) {
  if (comm.is_legacy()) return result_for_legacy();
  const Time end = now();
  return comm.call(handle, 1, [&](Communicator::Call& call) {
    if (call.has_registered_op() && call.admit(CaptureLevel::ops)) call.post(actors::OpReported{begin, end});
    return HCCL_SUCCESS;
  });
}

[[gnu::always_inline]] inline HcclResult report_kernel(Communicator& comm, HcclComm handle, Time begin, TaskType type,
                                                       const char* name) {
  const std::optional<LastTask> last = last_task();
  const actors::KernelLaunched kernel{.begin = begin,
                                      .end = now(),
                                      .name = comm.recent_names().kernel(name),
                                      .stream = last ? last->stream : 0,
                                      .task = last ? last->task : 0,
                                      .type = type,
                                      .has_ids = last.has_value()};
  return comm.call(
      handle, 1, [&](Communicator::Call & call) __attribute__((always_inline)) {
        if (type == TaskType::aicpu_kernel && !call.has_registered_op()) return HCCL_SUCCESS;
        if (call.admit(CaptureLevel::tasks)) call.post(kernel);
        return kernel.has_ids ? HCCL_SUCCESS : HCCL_E_RUNTIME;
      });
}

/// Looking for HCCL is too slow for every op of a job that has none, so these calls stop once the job is under way.
const RealHccl& hccl_for_call_without_comm() {
  return is_clock_chosen() && found_hccl.load(std::memory_order_relaxed) == nullptr ? no_hccl : real_hccl();
}

// These stay out of the entry points, so that a call which is only passed on saves no registers for them.

[[gnu::noinline]] HcclResult register_by_own_name(char* name, HcclDfxOpInfo* info) {
  return guarded([&] { return register_op(name, info); });
}

[[gnu::noinline]] HcclResult report_own_op(HcclComm handle, Time begin) {
  return with_communicator(handle, [&](Communicator& comm) { return report_registered_op(comm, handle, begin); });
}

[[gnu::noinline]] HcclResult report_own_aicpu_kernel(HcclComm handle, Time begin, const char* name) {
  return with_communicator(handle, [&](Communicator& comm) {
    if (name == nullptr) return HCCL_E_PTR;
    return comm.is_legacy() ? HCCL_SUCCESS : report_kernel(comm, handle, begin, TaskType::aicpu_kernel, name);
  });
}

[[gnu::noinline]] HcclResult report_own_aiv_kernel(HcclComm handle, Time begin) {
  return with_communicator(handle, [&](Communicator& comm) {
    return comm.is_legacy() ? HCCL_E_NOT_SUPPORT : report_kernel(comm, handle, begin, TaskType::aiv, nullptr);
  });
}

}  // namespace
}  // namespace hccl_diag::api

using namespace hccl_diag;
using namespace hccl_diag::api;

HcclResult HcclDfxRegOpInfoByCommId(char* commId, void* hcclDfxOpInfo) {
  auto* const info = static_cast<HcclDfxOpInfo*>(hcclDfxOpInfo);
  if (commId == nullptr || !comm_table.has_had_names()) return observe::register_op(commId, info);
  return register_by_own_name(commId, info);
}

HcclResult HcclProfilingReportOp(HcclComm handle, uint64_t beginTime) {
  return CommTable::is_ours(handle) ? report_own_op(handle, beginTime) : observe::report_op(handle, beginTime);
}

HcclResult HcclReportAicpuKernel(HcclComm handle, uint64_t beginTime, char* kernelName) {
  return CommTable::is_ours(handle) ? report_own_aicpu_kernel(handle, beginTime, kernelName)
                                    : observe::report_aicpu_kernel(handle, beginTime, kernelName);
}

HcclResult HcclReportAivKernel(HcclComm handle, uint64_t beginTime) {
  return CommTable::is_ours(handle) ? report_own_aiv_kernel(handle, beginTime)
                                    : observe::report_aiv_kernel(handle, beginTime);
}

uint64_t HcommGetProfilingSysCycleTime() {
  auto* const real = hccl_for_call_without_comm().clock;
  return real == nullptr ? now() : real();
}

HcclResult HcommRegOpInfo(const char* commId, void* opInfo, size_t size) {
  auto* const real = hccl_for_call_without_comm().register_op_info;
  return real == nullptr ? HCCL_SUCCESS : real(commId, opInfo, size);
}

HcclResult HcommRegOpTaskException(const char* commId, HcommGetOpInfoCallback callback) {
  auto* const real = hccl_for_call_without_comm().register_task_exception;
  return real == nullptr ? HCCL_SUCCESS : real(commId, callback);
}
