// The stand-in libhccl.
#include "report.hpp"

#pragma weak HcclDfxRegOpInfoByCommId
#pragma weak HcclProfilingReportOp
#pragma weak HcclReportAicpuKernel
#pragma weak HcclReportAivKernel
#pragma weak HcommGetProfilingSysCycleTime

namespace {

constexpr u32 no_reduce = 255;

HcclResult launch(u32 command, u64 count, u32 type, HcclComm comm, StandInStream* stream, u32 reduce = no_reduce,
                  u32 root = UINT32_MAX) {
  if (comm == nullptr || stream == nullptr) return HCCL_E_PTR;
  const HcclDfxOpInfo op{.opType = command, .reduceOp = reduce, .dataType = type, .dataCount = count, .root = root};
  return stand_in_defer(comm, op, stream) ? HCCL_SUCCESS : launch_and_report(comm, op, stream);
}

}  // namespace

HcclResult HcclAllReduce(void* from, void* to, u64 count, u32 type, u32 reduce, HcclComm comm, StandInStream* stream) {
  print_call(__func__, from, to, count, type, reduce);
  return launch(2, count, type, comm, stream, reduce);
}

HcclResult HcclReduce(void* from, void* to, u64 count, u32 type, u32 reduce, u32 root, HcclComm comm,
                      StandInStream* stream) {
  print_call(__func__, from, to, count, type, reduce, root);
  return launch(3, count, type, comm, stream, reduce, root);
}

HcclResult HcclBroadcast(void* buffer, u64 count, u32 type, u32 root, HcclComm comm, StandInStream* stream) {
  print_call(__func__, buffer, count, type, root);
  return launch(1, count, type, comm, stream, no_reduce, root);
}

HcclResult HcclAllGather(void* from, void* to, u64 count, u32 type, HcclComm comm, StandInStream* stream) {
  print_call(__func__, from, to, count, type);
  return launch(6, count, type, comm, stream);
}

HcclResult HcclAllGatherV(void* from, u64 count, void* to, const u64* counts, const u64* offsets, u32 type,
                          HcclComm comm, StandInStream* stream) {
  print_call(__func__, from, count, to, *counts, *offsets, type);
  return launch(16, count, type, comm, stream);
}

HcclResult HcclReduceScatter(void* from, void* to, u64 count, u32 type, u32 reduce, HcclComm comm,
                             StandInStream* stream) {
  print_call(__func__, from, to, count, type, reduce);
  return launch(7, count, type, comm, stream, reduce);
}

HcclResult HcclReduceScatterV(void* from, const u64* counts, const u64* offsets, void* to, u64 count, u32 type,
                              u32 reduce, HcclComm comm, StandInStream* stream) {
  print_call(__func__, from, *counts, *offsets, to, count, type, reduce);
  return launch(17, count, type, comm, stream, reduce);
}

HcclResult HcclScatter(void* from, void* to, u64 count, u32 type, u32 root, HcclComm comm, StandInStream* stream) {
  print_call(__func__, from, to, count, type, root);
  return launch(12, count, type, comm, stream, no_reduce, root);
}

HcclResult HcclAlltoAll(void* from, u64 count, u32 type, void* to, u64 to_count, u32 to_type, HcclComm comm,
                        StandInStream* stream) {
  print_call(__func__, from, count, type, to, to_count, to_type);
  return launch(10, count, type, comm, stream);
}

HcclResult HcclAlltoAllV(void* from, const u64* counts, const u64* offsets, u32 type, void* to, const u64* to_counts,
                         const u64* to_offsets, u32 to_type, HcclComm comm, StandInStream* stream) {
  print_call(__func__, from, *counts, *offsets, type, to, *to_counts, *to_offsets, to_type);
  return launch(8, 0, type, comm, stream);
}

HcclResult HcclAlltoAllVC(void* from, const u64* matrix, u32 type, void* to, u32 to_type, HcclComm comm,
                          StandInStream* stream) {
  print_call(__func__, from, *matrix, type, to, to_type);
  return launch(9, 0, type, comm, stream);
}

HcclResult HcclSend(void* buffer, u64 count, u32 type, u32 peer, HcclComm comm, StandInStream* stream) {
  print_call(__func__, buffer, count, type, peer);
  return launch(4, count, type, comm, stream);
}

HcclResult HcclRecv(void* buffer, u64 count, u32 type, u32 peer, HcclComm comm, StandInStream* stream) {
  print_call(__func__, buffer, count, type, peer);
  return launch(5, count, type, comm, stream);
}

HcclResult HcclBatchSendRecv(StandInItem* items, u32 count, HcclComm comm, StandInStream* stream) {
  print_call(__func__, items->count, count);
  return launch(13, 0, items->type, comm, stream);
}

/// It goes through the public AllReduce, where a preloaded library sees it.
HcclResult HcclBarrier(HcclComm comm, StandInStream* stream) {
  print_call(__func__);
  return HcclAllReduce(nullptr, nullptr, 8, 4, 0, comm, stream);
}
