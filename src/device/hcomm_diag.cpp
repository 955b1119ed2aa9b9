// HCCL's own entry points. Each makes its checks in HCCL's order, because the first that fails decides the result.
#include "device/device_state.hpp"

using hccl_diag::device::Comm;
using hccl_diag::device::OpInfoRing;
using hccl_diag::device::State;
using hccl_diag::profapi::KernelEdge;

namespace {

OpInfoRing* current_op_infos() {
  Comm* comm = State::instance().current_comm();
  return comm != nullptr && comm->op_infos ? &*comm->op_infos : nullptr;
}

}  // namespace

extern "C" {

HcclResult HcclDfxRegOpInfoByCommId(char* commId, void* hcclDfxOpInfo) {
  State& state = State::instance();
  if (state.adapter.task_exceptions == 0 && state.switches.is_off()) {
    // Otherwise the kernel whose start finds profiling on would be reported under an earlier op.
    state.poll();
    if (state.switches.is_off()) return HCCL_SUCCESS;
  }
  if (commId == nullptr || hcclDfxOpInfo == nullptr) return HCCL_E_PTR;
  if (state.adapter.chip == HCCL_DIAG_CHIP_910B) return HCCL_SUCCESS;

  auto& info = *static_cast<HcclDfxOpInfo*>(hcclDfxOpInfo);
  std::uint32_t notify = 0;
  if (info.cpuTsThread == 0 || state.adapter.notify_id == nullptr ||
      state.adapter.notify_id(info.cpuTsThread, info.cpuWaitAicpuNotifyIdx, &notify) != HCCL_SUCCESS) {
    return HCCL_E_PTR;
  }
  info.cpuWaitAicpuNotifyId = notify;
  Comm* comm = state.current_comm();
  if (comm == nullptr) return HCCL_E_PTR;
  comm->op = {.count = info.dataCount,
              .kind = hccl_diag::kind_of_command(static_cast<std::uint8_t>(info.opType)),
              .data_type = static_cast<hccl_diag::DataType>(static_cast<std::uint8_t>(info.dataType))};
  return HCCL_SUCCESS;
}

HcclResult HcommProfilingReportDeviceOp(const char* groupname) {
  State& state = State::instance();
  if (state.switches.is_off()) return HCCL_SUCCESS;
  if (groupname == nullptr) return HCCL_E_PTR;
  if (!state.is_950_or_960()) return HCCL_SUCCESS;
  Comm* comm = state.current_comm();
  if (comm == nullptr) return HCCL_E_PTR;
  if (const auto op = comm->op) {
    state.report_tasks(*comm);
    state.report_op(*comm, *op);
  }
  return HCCL_SUCCESS;
}

HcclResult HcommProfilingReportKernelStartTask(uint64_t thread, const char* groupname) {
  State& state = State::instance();
  // HCCL polls only while profiling is on, so it never sees it start.
  const bool was_off = state.switches.is_off();
  if (was_off) state.poll();
  if (state.switches.is_off() || !state.is_950_or_960()) return HCCL_SUCCESS;
  if (groupname == nullptr || state.current_comm() == nullptr) return HCCL_E_PTR;
  if (!was_off) state.poll();
  if (thread == 0) return HCCL_E_PTR;

  std::uint32_t task = 0;
  std::uint32_t stream = 0;
  if (state.adapter.next_task(thread, &task, &stream) == HCCL_SUCCESS)
    state.report_edge(KernelEdge::head, stream, task);
  return HCCL_SUCCESS;
}

HcclResult HcommProfilingReportKernelEndTask(uint64_t thread, const char* groupname) {
  State& state = State::instance();
  if (state.switches.is_off()) return HCCL_SUCCESS;
  if (groupname == nullptr) return HCCL_E_PTR;
  if (!state.is_950_or_960()) return HCCL_SUCCESS;
  if (thread == 0 || state.adapter.last_task == nullptr) return HCCL_E_PTR;

  std::uint32_t task = 0;
  std::uint32_t stream = 0;
  const HcclResult result = state.adapter.last_task(thread, &task, &stream);
  if (result == HCCL_SUCCESS) state.report_edge(KernelEdge::tail, stream, task);
  return result;
}

HcclResult HcommRegOpInfo(const char* commId, void* opInfo, size_t size) {
  OpInfoRing* ring = current_op_infos();
  if (commId == nullptr || opInfo == nullptr || ring == nullptr) return HCCL_E_PTR;
  const auto short_size = static_cast<std::uint32_t>(size);
  if (short_size == 0 || short_size > OpInfoRing::max_size) return HCCL_E_PARA;
  ring->save({static_cast<const std::byte*>(opInfo), short_size});
  return HCCL_SUCCESS;
}

HcclResult HcommRegOpTaskException(const char* commId, HcommGetOpInfoCallback callback) {
  OpInfoRing* ring = current_op_infos();
  if (commId == nullptr || callback == nullptr || ring == nullptr) return HCCL_E_PTR;
  ring->attach_to_newest(callback);
  return HCCL_SUCCESS;
}
}
