// Stand-ins for the libraries of an Ascend host, linked to each other as the real ones are. They move no data. Unless
// STAND_IN_QUIET is set, each call that HCCL gets is printed with its arguments, so that two runs can be compared.
#pragma once

#include <hccl/hccl_diag.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

struct StandInStream {
  std::uint32_t id = 0;
  std::uint32_t issued = 0;                           ///< Tasks so far.
  std::atomic<std::uint32_t> stalls_at = UINT32_MAX;  ///< Tasks from this one on never finish.
  bool is_capturing = false;
};

struct StandInItem {
  std::uint32_t is_receive;
  void* buffer;
  std::uint64_t count;
  std::uint32_t type;
  std::uint32_t peer;
};

inline const bool is_quiet = std::getenv("STAND_IN_QUIET") != nullptr;

/// Prints a line. Give it a pointer only if that is a made-up one, which is the same in every run.
template <class... Numbers>
void print_call(const char* name, Numbers... numbers) {
  if (is_quiet) return;
  std::printf("%s", name);
  (std::printf(" %ju", (std::uintmax_t)numbers), ...);
  std::printf("\n");
}

#pragma GCC visibility push(default)
extern "C" {
using u32 = std::uint32_t;
using u64 = std::uint64_t;

// libacl_rt.so
int aclrtSetDevice(int device);
int aclrtGetDevice(int* device);
void stand_in_issue_task(StandInStream* stream);
void stand_in_print_event_counts();

// libhcomm.so. A communicator's `config` is its name.
HcclResult HcclCommInitRootInfoConfig(u32 size, const void* root_info, u32 rank, const char* config, HcclComm* comm);
HcclResult HcclCommInitClusterInfoConfig(const char* table, u32 rank, void* config, HcclComm* comm);
HcclResult HcclCreateSubCommConfig(HcclComm*, u32, u32*, u64, u32, void*, HcclComm*);
HcclResult HcclCommDestroy(HcclComm comm);
HcclResult HcclGroupStart();
HcclResult HcclGroupEnd();
const char* stand_in_name_of(HcclComm comm);
/// Inside a group, keeps the op for HcclGroupEnd and returns true.
bool stand_in_defer(HcclComm comm, const HcclDfxOpInfo& op, StandInStream* stream);
void stand_in_print_lookup_count();

// libhccl.so
HcclResult HcclAllReduce(void*, void*, u64, u32, u32, HcclComm, StandInStream*);
HcclResult HcclReduce(void*, void*, u64, u32, u32, u32, HcclComm, StandInStream*);
HcclResult HcclBroadcast(void*, u64, u32, u32, HcclComm, StandInStream*);
HcclResult HcclAllGather(void*, void*, u64, u32, HcclComm, StandInStream*);
HcclResult HcclAllGatherV(void*, u64, void*, const u64*, const u64*, u32, HcclComm, StandInStream*);
HcclResult HcclReduceScatter(void*, void*, u64, u32, u32, HcclComm, StandInStream*);
HcclResult HcclReduceScatterV(void*, const u64*, const u64*, void*, u64, u32, u32, HcclComm, StandInStream*);
HcclResult HcclScatter(void*, void*, u64, u32, u32, HcclComm, StandInStream*);
HcclResult HcclAlltoAll(void*, u64, u32, void*, u64, u32, HcclComm, StandInStream*);
HcclResult HcclAlltoAllV(void*, const u64*, const u64*, u32, void*, const u64*, const u64*, u32, HcclComm,
                         StandInStream*);
HcclResult HcclAlltoAllVC(void*, const u64*, u32, void*, u32, HcclComm, StandInStream*);
HcclResult HcclSend(void*, u64, u32, u32, HcclComm, StandInStream*);
HcclResult HcclRecv(void*, u64, u32, u32, HcclComm, StandInStream*);
HcclResult HcclBatchSendRecv(StandInItem*, u32, HcclComm, StandInStream*);
HcclResult HcclBarrier(HcclComm, StandInStream*);

// libstand_in_job.so, which plays torch_npu and the training script.
int stand_in_job(int count, char** words);
}
#pragma GCC visibility pop
