// Finds the links between ranks that move data more slowly than others of their kind.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "job/timing/timeline.hpp"

namespace hccl_diag::collectives {

/// A link from one global rank to another, or else a communicator whose links the data does not show.
struct Route {
  Rank from = no_rank;
  Rank to = no_rank;
  Link link = Link::unknown;
  std::string comm;

  auto operator<=>(const Route&) const = default;
};

/// The data that took one route, as far as its transfer time is known.
struct Traffic {
  double bytes = 0;
  double time = 0;  ///< In nanoseconds.

  /// In bytes per second.
  double bandwidth() const { return 1e9 * bytes / time; }
  void merge(const Traffic& other) { *this = {bytes + other.bytes, time + other.time}; }
};

struct SlowLink {
  Route route;
  std::vector<Rank> ranks;     ///< Its two ends, or the communicator's members.
  double bandwidth = 0;        ///< In bytes per second, while it was slow.
  double usual_bandwidth = 0;  ///< The bandwidth of the other links of its kind, at the same sizes.
  double added = 0;            ///< The nanoseconds by which its transfers took longer.
  double cost = 0;             ///< The nanoseconds that the job wins if it is as fast as they are.
  /// The nanoseconds by which it lengthened ops of the graph. It is emptied once the link has its cost.
  std::vector<std::pair<SyncPoint, float>> added_by_op;
};

struct Links {
  std::map<Route, Traffic> traffic;  ///< It lists single links, and no whole communicators.
  std::vector<SlowLink> slow;
};

/// Uses a communicator's `transfers` if it has any, and else its messages and collectives. It sets no cost.
Links examine_links(const ExecutionGraph& graph, const Splits& splits, TakenAt basis);

}  // namespace hccl_diag::collectives
