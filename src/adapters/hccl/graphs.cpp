#include "adapters/hccl/graphs.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "adapters/hccl/follower.hpp"

namespace hccl_diag::wrapper {
namespace {

using GraphComms = std::map<cards::Graph, std::vector<HcclComm>>;

constinit std::mutex graphs_mutex;
constinit GraphComms* all_graphs = nullptr;  ///< Never destroyed, as callers may still be running at exit.

/// Only the job's threads come here, and only for graphs. The child of a fork has no follower, so it never meets a lock
/// that its parent held.
void with_graphs(auto&& action) {
  if (Follower::find() == nullptr) return;
  const std::lock_guard lock(graphs_mutex);
  if (all_graphs == nullptr) all_graphs = new GraphComms;
  action(*all_graphs);
}

}  // namespace

void note_captured(cards::Graph graph, HcclComm comm) {
  with_graphs([&](GraphComms& graphs) {
    std::vector<HcclComm>& comms = graphs[graph];
    if (std::ranges::find(comms, comm) == comms.end()) comms.push_back(comm);
  });
}

std::vector<HcclComm> comms_of_graph(cards::Graph graph) {
  std::vector<HcclComm> comms;
  with_graphs([&](const GraphComms& graphs) {
    if (const auto found = graphs.find(graph); found != graphs.end()) comms = found->second;
  });
  return comms;
}

void forget_graph(cards::Graph graph) {
  with_graphs([&](GraphComms& graphs) { graphs.erase(graph); });
}

void forget_comm_in_graphs(HcclComm comm) {
  with_graphs([&](GraphComms& graphs) {
    for (auto& entry : graphs) std::erase(entry.second, comm);
  });
}

}  // namespace hccl_diag::wrapper
