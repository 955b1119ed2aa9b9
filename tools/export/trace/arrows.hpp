#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "io/output/trace_writer.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// A slice of the trace, in the trace's own time.
struct DrawnSlice {
  std::uint32_t process = 0;
  std::uint32_t lane = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Gathers the slices that send or await something, and then joins them across ranks.
class Arrows {
 public:
  /// These ignore a task or call that neither sends nor awaits anything.
  void add(const Membership& member, const Task& task, const DrawnSlice& slice);
  void add(const Call& call, const Shape& shape, const DrawnSlice& slice);

  /// Returns how many it drew. The calls must be those of `job`.
  std::uint64_t draw(const Job& job, TraceWriter& trace);

 private:
  /// One end of a notification. The n-th tail with some key belongs to the n-th head with that key.
  struct End {
    CommIndex comm;
    Rank to;
    std::uint64_t op_key;  ///< The op's number, or for a message its number between the two ranks.
    std::uint64_t notify;
    bool is_head;
    DrawnSlice slice;
    bool names_no_peer = false;
  };

  void draw_one(std::string_view name, const DrawnSlice& tail, const DrawnSlice& head, TraceWriter& trace);
  void join_messages(const Job& job, TraceWriter& trace);
  /// Removes the ends that it joins.
  void join_notifications(TraceWriter& trace);

  std::vector<End> notifications_;
  std::unordered_map<const Call*, DrawnSlice> message_ends_;
  std::uint64_t drawn_ = 0;
};

}  // namespace hccl_diag::collectives
