// Which communicators' collectives each captured graph holds. Any thread may call these.
#pragma once

#include <hccl_diag/api.h>

#include <vector>

#include "actors/cards/event_runtime.hpp"

namespace hccl_diag::wrapper {

void note_captured(cards::Graph graph, HcclComm comm);

/// In the order of their first collective.
std::vector<HcclComm> comms_of_graph(cards::Graph graph);

/// Another may get the address of either.
void forget_graph(cards::Graph graph);
void forget_comm_in_graphs(HcclComm comm);

}  // namespace hccl_diag::wrapper
