// The stand-in libhcomm. With BEFORE_HCOMM it is the part of an older libhccl that owns communicators.
#include <hccl/hcomm_diag.h>

#include <array>
#include <ctime>
#include <string>
#include <vector>

#include "report.hpp"

namespace {

struct Comm {
  bool is_alive = false;
  std::string name;
  u32 rank = 0;
  u32 size = 0;
  int device = 0;
  u64 op_begin = 0;
};

struct Deferred {
  HcclComm comm;
  HcclDfxOpInfo op;
  StandInStream* stream;
};

// A new communicator gets the address of the first that was destroyed.
std::array<Comm, 16> comms;
std::vector<Deferred> deferred;
bool in_group = false;
u32 lookups = 0;
HcclResult (*state_callback)(HcclComm, int, void*) = nullptr;

Comm& checked(HcclComm handle) {
  auto& comm = *static_cast<Comm*>(handle);
  if (!comm.is_alive) std::abort();
  return comm;
}

const bool is_clock_stopped = std::getenv("STAND_IN_NO_CLOCK") != nullptr;

/// It runs at 100 MHz, unlike any clock of ours.
[[maybe_unused]] u64 read_clock() {
  timespec time{};
  if (!is_clock_stopped) clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<u64>(time.tv_sec) * 100'000'000 + static_cast<u64>(time.tv_nsec) / 10;
}

[[maybe_unused]] Comm* comm_named(const char* name) {
  int device = 0;
  aclrtGetDevice(&device);
  for (Comm& comm : comms) {
    if (comm.is_alive && comm.device == device && comm.name == name) return &comm;
  }
  return nullptr;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

HcclResult HcclCommInitRootInfoConfig(u32 size, const void*, u32 rank, const char* config, HcclComm* handle) {
  for (Comm& comm : comms) {
    if (comm.is_alive) continue;
    comm = {true, config, rank, size};
    aclrtGetDevice(&comm.device);
    *handle = &comm;
    return HCCL_SUCCESS;
  }
  return HCCL_E_MEMORY;
}

/// Its other ranks never come.
HcclResult HcclCommInitClusterInfoConfig(const char*, u32, void*, HcclComm*) { return HCCL_E_TIMEOUT; }

/// The caller is never a member, so the handle stays as it was.
HcclResult HcclCreateSubCommConfig(HcclComm*, u32, u32*, u64, u32, void*, HcclComm*) { return HCCL_SUCCESS; }

HcclResult HcclCommDestroy(HcclComm comm) {
  print_call(__func__);
  if (state_callback != nullptr) state_callback(comm, 0, nullptr);
  checked(comm).is_alive = false;
  if (state_callback != nullptr) state_callback(comm, 1, nullptr);
  return HCCL_SUCCESS;
}

HcclResult HcclGetCommName(HcclComm comm, char* name) {
  ++lookups;
  name[checked(comm).name.copy(name, 127)] = '\0';
  return HCCL_SUCCESS;
}

HcclResult HcclGetRankId(HcclComm comm, u32* rank) {
  ++lookups;
  *rank = checked(comm).rank;
  return HCCL_SUCCESS;
}

HcclResult HcclGetRankSize(HcclComm comm, u32* size) {
  ++lookups;
  *size = checked(comm).size;
  return HCCL_SUCCESS;
}

HcclResult HcclGroupStart() {
  in_group = true;
  return HCCL_SUCCESS;
}

HcclResult HcclGroupEnd() {
  in_group = false;
  for (const Deferred& one : deferred) launch_and_report(one.comm, one.op, one.stream);
  deferred.clear();
  return HCCL_SUCCESS;
}

bool stand_in_defer(HcclComm comm, const HcclDfxOpInfo& op, StandInStream* stream) {
  if (in_group) deferred.push_back({comm, op, stream});
  return in_group;
}

const char* stand_in_name_of(HcclComm comm) { return checked(comm).name.c_str(); }

void stand_in_print_lookup_count() { std::printf("lookups %u\n", lookups); }

#ifndef BEFORE_HCOMM

HcclResult HcomGetCommHandleByGroup(const char* name, HcclComm* comm) {
  ++lookups;
  *comm = comm_named(name);
  return *comm == nullptr ? HCCL_E_NOT_FOUND : HCCL_SUCCESS;
}

HcclResult HcclCommRegCommStateCallback(const char*, HcclResult (*callback)(HcclComm, int, void*), void*) {
  if (std::getenv("STAND_IN_NO_STATE_CALLBACK") != nullptr) return HCCL_E_NOT_SUPPORT;
  state_callback = callback;
  return HCCL_SUCCESS;
}

u64 HcommGetProfilingSysCycleTime() { return read_clock(); }

// Each refusal has a code of its own, which we would never give.

HcclResult HcclDfxRegOpInfoByCommId(char* name, void* info) {
  if (name == nullptr || info == nullptr) return HCCL_E_TCP_CONNECT;
  Comm* comm = comm_named(name);
  if (comm == nullptr) return HCCL_E_ROCE_CONNECT;
  auto& op = *static_cast<HcclDfxOpInfo*>(info);
  print_call(__func__, comm->rank, op.opType, op.dataCount, op.dataType, op.reduceOp, op.root, op.beginTime);
  op.beginTime = comm->op_begin = read_clock();
  return op.reduceOp > 3 && op.reduceOp != 255 ? HCCL_E_CCE : HCCL_SUCCESS;
}

HcclResult HcclProfilingReportOp(HcclComm comm, u64 begin) {
  if (comm == nullptr) return HCCL_E_TCP_TRANSFER;
  print_call(__func__, checked(comm).rank, begin == checked(comm).op_begin);
  return HCCL_SUCCESS;
}

HcclResult HcclReportAicpuKernel(HcclComm comm, u64 /*begin*/, char* name) {
  if (comm == nullptr || name == nullptr) return HCCL_E_ROCE_TRANSFER;
  print_call(name, checked(comm).rank);
  return HCCL_SUCCESS;
}

HcclResult HcclReportAivKernel(HcclComm comm, u64 /*begin*/) {
  if (comm == nullptr) return HCCL_E_DRV;
  print_call(__func__, checked(comm).rank);
  return HCCL_SUCCESS;
}

HcclResult HcommRegOpTaskException(const char*, HcommGetOpInfoCallback) { return HCCL_E_NETWORK; }

#endif
}
#pragma GCC visibility pop
