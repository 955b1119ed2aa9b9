#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "collectives/model/rank_record.hpp"
#include "collectives/trace/lanes.hpp"
#include "output/trace_writer.hpp"

namespace hccl_diag::collectives {

/// Gathers the slices that send or await something, and then joins them across ranks.
class Arrows {
 public:
  /// These ignore a task or call that does neither.
  void add(const Membership& member, const Task& task, const Placement& place);
  void add(const Membership& member, const Call& call, const Shape& shape, const Placement& place);

  /// Returns how many it drew.
  std::uint64_t draw(TraceWriter& trace);

 private:
  /// The n-th tail with some key belongs to the n-th head with that key.
  struct End {
    CommIndex comm;
    Rank to;
    std::uint64_t turn;     ///< The op, in terms that both sides share.
    std::uint64_t channel;  ///< The notification's id, or the message's sender and tag.
    bool is_head;
    Placement place;
    bool names_no_peer = false;
  };

  /// Removes the ends that it joins.
  void join(std::vector<End>& ends, std::string_view name, TraceWriter& trace);

  std::vector<End> notifications_;
  std::vector<End> messages_;
  std::uint64_t drawn_ = 0;
};

}  // namespace hccl_diag::collectives
