// The calls that make and destroy communicators. A communicator is recorded from its creation, so that a rank which
// never reaches its first op is still known to be a member.
#include <hccl_diag/api.h>

#include "adapters/hccl/completion/completions.hpp"
#include "adapters/hccl/hccl_calls.hpp"
#include "support/loaded_library.hpp"

namespace {

HcclResult noting(HcclResult result, const HcclComm* comm) {
  uint32_t rank = 0;
  uint32_t size = 0;
  if (result == HCCL_SUCCESS && comm != nullptr) hccl_diag_comm_rank(*comm, &rank, &size);
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

HcclResult HcclCommInitRootInfo(uint32_t size, const void* root_info, uint32_t rank, HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommInitRootInfo);
  return noting(real(size, root_info, rank, comm), comm);
}

HcclResult HcclCommInitRootInfoConfig(uint32_t size, const void* root_info, uint32_t rank, const void* config,
                                      HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommInitRootInfoConfig);
  return noting(real(size, root_info, rank, config, comm), comm);
}

HcclResult HcclCommInitClusterInfo(const char* rank_table, uint32_t rank, HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommInitClusterInfo);
  return noting(real(rank_table, rank, comm), comm);
}

HcclResult HcclCommInitClusterInfoConfig(const char* rank_table, uint32_t rank, void* config, HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCommInitClusterInfoConfig);
  return noting(real(rank_table, rank, config, comm), comm);
}

HcclResult HcclCreateSubCommConfig(HcclComm* parent, uint32_t size, uint32_t* ranks, uint64_t id, uint32_t rank,
                                   void* config, HcclComm* comm) {
  HCCL_DIAG_DECLARE_REAL(HcclCreateSubCommConfig);
  return noting(real(parent, size, ranks, id, rank, config, comm), comm);
}

/// The host library wraps this one too, and passes it on to HCCL.
HcclResult HcclCommDestroy(HcclComm comm) {
  hccl_diag::completion::release(comm);
  decltype(HcclCommDestroy)* destroy = nullptr;
  hccl_diag::LoadedLibrary::find(HCCL_DIAG_HOST_SONAME).bind(destroy, "HcclCommDestroy");
  return destroy != nullptr ? destroy(comm) : hccl_diag::wrapper::refuse_missing("HcclCommDestroy");
}
}
#pragma GCC visibility pop
