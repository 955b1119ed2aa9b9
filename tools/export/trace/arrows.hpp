#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "export/trace/lanes.hpp"
#include "io/output/trace_writer.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Gathers the slices that send or await something, and then joins them across ranks.
class Arrows {
 public:
  /// These ignore a task or call that does neither.
  void add(const Membership& member, const Task& task, const Placement& place);
  void add(const Call& call, const Shape& shape, const Placement& place);

  /// Returns how many it drew. The calls must be those of `job`.
  std::uint64_t draw(const Job& job, TraceWriter& trace);

 private:
  /// One end of a notification. The n-th tail with some key belongs to the n-th head with that key.
  struct End {
    CommIndex comm;
    Rank to;
    std::uint64_t turn;  ///< The op, in terms that both sides share.
    std::uint64_t notify;
    bool is_head;
    Placement place;
    bool names_no_peer = false;
  };

  void draw_one(std::string_view name, const Placement& tail, const Placement& head, TraceWriter& trace);
  void join_messages(const Job& job, TraceWriter& trace);
  /// Removes the ends that it joins.
  void join_notifications(TraceWriter& trace);

  std::vector<End> notifications_;
  std::unordered_map<const Call*, Placement> message_ends_;
  std::uint64_t drawn_ = 0;
};

}  // namespace hccl_diag::collectives
