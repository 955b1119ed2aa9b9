// Observe mode: the entry points for a name or handle that is not one of ours. The calls of hccl_diag.h go to the real
// HCCL unchanged, and its result is returned. What succeeded is also written to the capture, and never to libprofapi.
#pragma once

#include "events/op.hpp"
#include "hccl_diag/api.h"

namespace hccl_diag::api::observe {

/// These fail as for an unknown communicator if no HCCL with that function is loaded.
HcclResult register_op(char* comm_name, HcclDfxOpInfo* info);
HcclResult report_op(HcclComm comm, Time begin);
HcclResult report_aicpu_kernel(HcclComm comm, Time begin, char* name);
HcclResult report_aiv_kernel(HcclComm comm, Time begin);

/// The calls of op.h, for a library that wraps HCCL's public calls. From an op's beginning until it is marked as
/// launched or ends, whatever HCCL registers on that communicator describes that op and is no further one.
HcclResult begin_op(HcclComm comm, const HcclDiagOp* op, HcclDiagToken* token);
HcclResult mark_op(HcclComm comm, HcclDiagToken token, std::uint32_t mark);
HcclResult end_op(HcclComm comm, HcclDiagToken token, const HcclDiagOpEnd* end);
HcclResult step(HcclComm comm, std::uint64_t number);
HcclResult get_rank(HcclComm comm, std::uint32_t* rank, std::uint32_t* rank_count);

/// The calls of card.h.
HcclResult launch_op(HcclComm comm, const HcclDiagOp* op, HcclDiagLaunch& launch);
HcclResult note(HcclComm comm, std::uint32_t kind, std::int32_t code);
HcclResult begin_creation(const HcclDiagCreation& creation, HcclComm& pending);
HcclResult end_creation(HcclComm pending, HcclComm made);

/// Returns the twin of a communicator on the calling thread's device, or null.
HcclComm comm_on_this_card();

}  // namespace hccl_diag::api::observe
