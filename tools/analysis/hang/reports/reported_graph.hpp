#pragma once

#include <map>

#include "analysis/hang/digraph.hpp"
#include "analysis/hang/reports/report_index.hpp"

namespace hccl_diag::collectives::hang {

/// Who waits for whom, by the reports. A process's node is its index. A collective has a node between the members that
/// wait in it and those that they wait for.
class ReportedGraph {
 public:
  struct Collective {
    ReportList waits;
    Processes awaited;
    Digraph::Node node = 0;
  };

  explicit ReportedGraph(const ReportIndex& index);

  const Digraph& edges() const { return edges_; }
  bool is_process(Digraph::Node node) const { return node < index_.all().processes.size(); }
  const ReportList& waits() const { return waits_; }
  /// By communicator.
  const std::map<std::uint32_t, Collective>& collectives() const { return collectives_; }

  /// The report which shows that `process` is at an earlier op than members that wait, or null.
  const Report* lag_of(ProcessIndex process) const { return lags_.contains(process) ? lags_.at(process) : nullptr; }

 private:
  void gather_waits();
  void add_collective(std::uint32_t comm, Collective& collective);
  void add_wait(const Report& wait, bool others_name_peers);
  Digraph::Node add_node();
  Digraph::Node node_of_silent(std::optional<std::uint32_t> comm);

  const ReportIndex& index_;
  ReportList waits_;
  std::vector<bool> is_waiting_;
  std::map<std::uint32_t, Collective> collectives_;
  std::map<std::optional<std::uint32_t>, Digraph::Node> silent_nodes_;
  std::map<ProcessIndex, const Report*> lags_;
  Digraph edges_;
};

}  // namespace hccl_diag::collectives::hang
