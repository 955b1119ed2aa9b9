// Finds the ways between ranks that move data more slowly than others of their kind.
#pragma once

#include <optional>
#include <vector>

#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

/// What went from one global rank to another, as far as its time is known.
struct LinkTraffic {
  Rank from = 0;
  Rank to = 0;
  Link link = Link::unknown;
  double bytes = 0;
  double time = 0;  ///< In nanoseconds.

  /// In bytes per second.
  double bandwidth() const { return 1e9 * bytes / time; }
};

/// A link, or else a communicator whose collectives are slow on a link that the data does not show.
struct SlowLink {
  Rank from = no_rank;
  Rank to = no_rank;
  Link link = Link::unknown;
  std::optional<CommIndex> comm;
  double bandwidth = 0;        ///< In bytes per second, while it was slow.
  double usual_bandwidth = 0;  ///< Of the others of its kind, at the same sizes.
  double cost = 0;             ///< The nanoseconds by which its transfers took longer.
};

struct Links {
  std::vector<LinkTraffic> traffic;  ///< By sender and receiver.
  std::vector<SlowLink> slow;        ///< Worst first.
};

/// Uses a communicator's `transfers` if it has any, and else its messages and collectives.
Links examine_links(const Job& job, const Splits& splits);

}  // namespace hccl_diag::collectives
