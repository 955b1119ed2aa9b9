#include "job/timing/dependencies.hpp"

#include <algorithm>

#include "job/matching.hpp"

namespace hccl_diag::collectives {
namespace {

/// `CallSplit::early` is a float, so a time that is worked out from it may be off by this much.
Time rounding_of(float early) { return 1 + static_cast<Time>(early * 1e-6F); }

}  // namespace

Dependencies::Dependencies(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits)
    : needs_members(graph.call_count()), releases(graph.job().ranks.size()), sync_point_count(graph.ops().size()) {
  const Job& job = graph.job();
  struct Member {
    RankCall call;
    Time start;
    const CallSplit* split;
  };
  std::vector<Member> members;
  // A send that did not have to wait shows nothing of whether it would, unless a send as large ended before its receive
  // began. So those are decided last.
  std::vector<std::pair<std::size_t, std::uint64_t>> undecided_sends;
  std::int64_t largest_buffered = -1;

  for (const MatchedOp& op : graph.ops()) {
    members.clear();
    Time last_arrival = 0;
    for (std::size_t nth = 0; nth < op.member_count; ++nth) {
      const RankCall call = graph.member(op, nth);
      members.push_back(
          {call, clocks.to_job(job.index_of(*call.rank), call.call->start()), &splits.of(*call.rank, call)});
      last_arrival = std::max(last_arrival, members.back().start);
    }
    for (const auto& [call, start, split] : members) {
      const std::size_t index = graph.index_of(call);
      const Shape& shape = call.shape();
      const bool stayed = last_arrival <= start + call.call->duration();
      if (shape.kind == OpKind::send && call.call->taken_at == TakenAt::host && split->early == 0) {
        if (stayed) undecided_sends.emplace_back(index, shape.bytes);
        if (!stayed && call.call->is_complete()) {
          largest_buffered = std::max(largest_buffered, static_cast<std::int64_t>(shape.bytes));
        }
        continue;
      }
      needs_members[index] = stayed || shape.kind == OpKind::receive || synchronizes(shape, job.timing);
      const Time awaited = start + static_cast<Time>(split->early);
      const Time slack = rounding_of(split->early);
      if (split->early == 0 || (needs_members[index] && awaited <= last_arrival + slack)) continue;
      needs_release[index] = static_cast<SyncPoint>(sync_point_count);
      releases[split->awaited].push_back({awaited + slack, static_cast<SyncPoint>(sync_point_count++)});
    }
  }
  for (const auto& [index, bytes] : undecided_sends) {
    needs_members[index] = static_cast<std::int64_t>(bytes) > largest_buffered;
  }
  for (std::vector<Release>& of_rank : releases) std::ranges::stable_sort(of_rank, {}, &Release::time);
}

}  // namespace hccl_diag::collectives
