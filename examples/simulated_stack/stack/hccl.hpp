// The calls of the stand-in libhccl.so. Each returns 0 on success. They move no data, and never touch a buffer.
#pragma once

#include <cstddef>

#include "stack/card.hpp"

namespace simulated {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

struct Comm;

/// Equal on all members of a communicator, and on no other.
struct RootInfo {
  char bytes[4108] = {};
};

struct CommConfig {
  std::size_t size = sizeof(CommConfig);
  u32 magic = 0xf0f0f0f0;
  u32 version = 11;
  char unused[16] = {};
  char name[128] = {};
  char label[128] = {};
  char more_unused[12] = {};
  u32 world_rank = 0;
  u64 job_id = 0;
};

struct BatchItem {
  u32 is_receive = 0;
  void* buffer = nullptr;
  u64 count = 0;
  u32 type = 0;
  u32 peer = 0;
};

#pragma GCC visibility push(default)
extern "C" {
int HcclCommInitRootInfo(u32 size, const RootInfo* root, u32 rank, Comm** comm);
int HcclCommInitRootInfoConfig(u32 size, const RootInfo* root, u32 rank, const CommConfig* config, Comm** comm);
int HcclCreateSubCommConfig(Comm** parent, u32 size, u32* ranks, u64 id, u32 rank, CommConfig* config, Comm** comm);
int HcclCommDestroy(Comm* comm);
int HcclCommResume(Comm* comm);
int HcclGetCommName(Comm* comm, char* name);
int HcclGetRankId(Comm* comm, u32* rank);
int HcclGetRankSize(Comm* comm, u32* size);

int HcclGroupStart();
int HcclGroupEnd();
int HcclSend(void* buffer, u64 count, u32 type, u32 peer, Comm* comm, Stream* stream);
int HcclRecv(void* buffer, u64 count, u32 type, u32 peer, Comm* comm, Stream* stream);
int HcclBatchSendRecv(BatchItem* items, u32 count, Comm* comm, Stream* stream);

int HcclAllReduce(void* in, void* out, u64 count, u32 type, u32 reduce, Comm* comm, Stream* stream);
int HcclReduceScatter(void* in, void* out, u64 count, u32 type, u32 reduce, Comm* comm, Stream* stream);
int HcclAllGather(void* in, void* out, u64 count, u32 type, Comm* comm, Stream* stream);
int HcclBroadcast(void* buffer, u64 count, u32 type, u32 root, Comm* comm, Stream* stream);
int HcclBarrier(Comm* comm, Stream* stream);

/// Not HCCL's: a fused operator, which communicates from inside its kernel and makes no public call.
int simulated_launch_fused(u64 bytes, Comm* comm, Stream* stream);
}
#pragma GCC visibility pop

}  // namespace simulated
