#include "analysis/hang/reports/reported_graph.hpp"

#include <algorithm>
#include <set>

namespace hccl_diag::collectives::hang {
namespace {

bool is_in_collective(const Report& wait) {
  const bool is_in_op = wait.kind == Report::Kind::op_timeout || wait.kind == Report::Kind::inside_op;
  return is_in_op && wait.op.comm && !is_point_to_point(wait.op.kind);
}

/// Whether its number shows how far a member has come. HCCL's own index is only compared for equality.
bool shows_position(const Report& report) {
  using enum ReportedOp::Counter;
  return (report.op.counter == framework || report.op.counter == launches) && report.op.number &&
         !is_point_to_point(report.op.kind);
}

}  // namespace

ReportedGraph::ReportedGraph(const ReportIndex& index) : index_(index), is_waiting_(index.all().processes.size()) {
  edges_.resize(is_waiting_.size());
  gather_waits();
  std::set<Report::Kind> kinds_with_peers;
  for (const Report* wait : waits_) {
    is_waiting_[wait->by] = true;
    if (!wait->others.empty()) kinds_with_peers.insert(wait->kind);
  }
  for (const Report* wait : waits_) {
    if (is_in_collective(*wait)) {
      collectives_[*wait->op.comm].waits.push_back(wait);
    } else {
      add_wait(*wait, kinds_with_peers.contains(wait->kind));
    }
  }
  for (auto& [comm, collective] : collectives_) add_collective(comm, collective);
}

/// Of what a process says, HCCL's timeouts are the most exact, and a status file may be seconds old.
void ReportedGraph::gather_waits() {
  for (ProcessIndex process = 0; process < is_waiting_.size(); ++process) {
    const auto exactness = [](const Report* report) {
      if (report->kind == Report::Kind::inside_op) return 2;
      if (!report->is_timeout()) return 0;
      return !report->op.comm && report->others.empty()             ? 1
             : report->op.counter == ReportedOp::Counter::framework ? 3
                                                                    : 4;
    };
    int best = 1;
    for (const Report* report : index_.by(process)) best = std::max(best, exactness(report));
    std::ranges::copy_if(index_.by(process), std::back_inserter(waits_),
                         [&](const Report* report) { return exactness(report) == best; });
  }
}

Digraph::Node ReportedGraph::add_node() {
  edges_.resize(edges_.size() + 1);
  return static_cast<Digraph::Node>(edges_.size() - 1);
}

/// A wait that names nobody may be for anyone who does not wait.
Digraph::Node ReportedGraph::node_of_silent(std::optional<std::uint32_t> comm) {
  if (silent_nodes_.contains(comm)) return silent_nodes_[comm];
  const Digraph::Node node = silent_nodes_[comm] = add_node();
  const auto await = [&](ProcessIndex process) {
    const ReportedProcess& one = index_.process(process);
    const bool is_member = one.rank != no_rank || one.card || !one.description.empty();
    if (!is_waiting_[process] && is_member) edges_.add_edge(node, process);
  };
  if (comm) {
    std::ranges::for_each(index_.all().comms[*comm].members, await);
  } else {
    for (ProcessIndex process = 0; process < is_waiting_.size(); ++process) await(process);
  }
  return node;
}

void ReportedGraph::add_wait(const Report& wait, bool others_name_peers) {
  for (const ProcessIndex other : wait.others) edges_.add_edge(wait.by, other);
  if (!wait.others.empty()) return;
  // Where others say whom they wait for, a guess would only add suspects.
  edges_.add_edge(wait.by, others_name_peers ? add_node() : node_of_silent(wait.op.comm));
}

void ReportedGraph::add_collective(std::uint32_t comm, Collective& collective) {
  collective.node = add_node();
  std::map<ReportedOp::Counter, std::uint64_t> reached;
  const auto positions_of = [&](ProcessIndex process) {
    ReportList positions = index_.by(process);
    std::erase_if(positions, [&](const Report* report) { return report->op.comm != comm || !shows_position(*report); });
    return positions;
  };
  for (const Report* wait : collective.waits) {
    for (const Report* position : positions_of(wait->by))
      reached[position->op.counter] = std::max(reached[position->op.counter], *position->op.number);
  }
  std::erase_if(collective.waits, [&](const Report* wait) {
    return shows_position(*wait) && *wait->op.number < reached[wait->op.counter];
  });

  std::set<ProcessIndex> absent(index_.all().comms[comm].members.begin(), index_.all().comms[comm].members.end());
  for (const Report* wait : collective.waits) absent.insert(wait->others.begin(), wait->others.end());
  for (const Report* wait : collective.waits) {
    absent.erase(wait->by);
    edges_.add_edge(wait->by, collective.node);
  }
  for (const ProcessIndex member : absent) {
    bool has_finished = false;
    for (const Report* position : positions_of(member)) {
      const std::uint64_t number = reached[position->op.counter];
      if (*position->op.number < number) lags_.emplace(member, position);
      const std::uint64_t next = *position->op.number + (position->kind == Report::Kind::past_op ? 1 : 0);
      has_finished |= position->kind != Report::Kind::launched_op && number != 0 && next > number;
    }
    if (has_finished) continue;
    collective.awaited.push_back(member);
    edges_.add_edge(collective.node, member);
  }
}

}  // namespace hccl_diag::collectives::hang
