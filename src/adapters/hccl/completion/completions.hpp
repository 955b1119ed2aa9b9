// Sees ops finish on the device, if HCCL_DIAG_COMPLETION asks for it:
//
//   job's thread:  take_event -> HCCL launches the op -> follow: record the event --> poller: query it, end the op
//                      ^------------------------------- event pool <-------------------------------'
//
// Any thread may call these. Whatever goes wrong, the op is just not followed.
#pragma once

#include "adapters/hccl/completion/watch.hpp"

namespace hccl_diag::completion {

/// Gives `op` an event if it is to be followed. Call it for every op, in order.
void take_event(Watch& op, bool is_point_to_point) noexcept;

/// For an op that has an event: one of these two, once.
void follow(const Watch& op) noexcept;
void give_back(const Watch& op) noexcept;

/// Before a communicator is destroyed. Waits for the poller, for at most 2 s.
void release(HcclComm comm) noexcept;

}  // namespace hccl_diag::completion
