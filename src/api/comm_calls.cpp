// The functions of <hccl_diag/comm.h>.
#include <algorithm>
#include <cstring>

#include "host/clock.hpp"
#include "host/library.hpp"
#include "host/observe.hpp"

using namespace hccl_diag;
using namespace hccl_diag::api;

namespace {

Library::NewComm new_comm_of(const HcclDiagComm& given, std::string_view name) {
  const bool legacy = (given.flags & HCCL_DIAG_COMM_LEGACY) != 0;
  CommInfo info{.name = std::string(name),
                .rank = given.rank,
                .size = given.rank_count,
                .global_rank = given.global_rank,
                .device = given.device,
                .profiled = !legacy && (given.flags & HCCL_DIAG_COMM_CAPTURE_ONLY) == 0};
  if (given.members != nullptr) {
    info.members.assign(given.members, given.members + given.rank_count);
    if (info.global_rank == no_rank) info.global_rank = info.members[info.rank];
  }
  return {std::move(info), legacy, given.dpu_stream};
}

}  // namespace

HcclResult hccl_diag_comm_create(const HcclDiagComm* description, HcclComm* comm) {
  if (comm == nullptr) return HCCL_E_PTR;
  *comm = nullptr;
  if (const HcclResult wrong = check_struct(description)) return wrong;
  if (description->name == nullptr) return HCCL_E_PTR;
  const std::string_view name(description->name, strnlen(description->name, max_comm_name + 1));
  if (name.empty() || name.size() > max_comm_name) return HCCL_E_PARA;
  if (description->rank >= description->rank_count || description->device >= device_count) return HCCL_E_PARA;
  return guarded([&] { return library.get().create(new_comm_of(*description, name), *comm); }, HCCL_E_MEMORY);
}

HcclResult hccl_diag_comm_destroy(HcclComm comm) {
  return with_communicator(comm, [&](Communicator&) { return library.get().destroy(comm); });
}

HcclResult hccl_diag_comm_rank(HcclComm handle, uint32_t* rank, uint32_t* rank_count) {
  if (rank == nullptr || rank_count == nullptr) return HCCL_E_PTR;
  if (!CommTable::is_ours(handle)) return observe::get_rank(handle, rank, rank_count);
  return with_communicator(handle, [&](Communicator& comm) {
    *rank = comm.rank();
    *rank_count = comm.rank_count();
    return HCCL_SUCCESS;
  });
}

HcclResult hccl_diag_report_mc2(HcclComm handle, const HcclDiagMc2* mc2) {
  return with_communicator(handle, [&](Communicator& comm) {
    if (const HcclResult wrong = check_struct(mc2)) return wrong;
    if (mc2->stream_count == 0) return HCCL_SUCCESS;
    if (mc2->streams == nullptr) return HCCL_E_PTR;

    constexpr std::size_t group_size = Mc2Group::max_streams;
    const Time time = now();
    return comm.call(handle, (mc2->stream_count + group_size - 1) / group_size, [&](Communicator::Call& call) {
      if (!call.admit(CaptureLevel::ops)) return HCCL_SUCCESS;
      for (std::size_t first = 0; first < mc2->stream_count; first += group_size) {
        Mc2Group group{time, mc2->parent_rank, mc2->kfc_stream,
                       static_cast<std::uint32_t>(std::min(group_size, mc2->stream_count - first))};
        std::copy_n(mc2->streams + first, group.stream_count, group.streams.begin());
        call.post(group);
      }
      return HCCL_SUCCESS;
    });
  });
}
