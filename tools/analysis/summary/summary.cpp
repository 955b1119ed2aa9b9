#include "analysis/summary/summary.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "job/merge.hpp"
#include "job/shape_table.hpp"

namespace hccl_diag::collectives {
namespace {

void add_call(Tally& tally, const Call& call, std::uint64_t bytes) {
  ++tally.calls;
  tally.bytes += bytes;
  tally.unfinished += call.state == CallState::open;
  tally.failed += call.state == CallState::failed;
  if (call.state == CallState::launch_only) tally.launch_time += call.duration();
  if (!call.is_complete()) return;
  ++tally.timed_calls;
  tally.timed_bytes += bytes;
  tally.time += call.duration();
  tally.longest = std::max(tally.longest, call.duration());
}

bool is_whole(const RankRecord& rank, const Job& job) {
  const bool reaches_end = !job.has.signs_of_life || rank.life.exit || rank.life.last_sign >= job.window.end;
  return reaches_end && rank.lost() == 0 && !rank.damaged && !rank.lacks_beginning &&
         std::ranges::none_of(rank.gaps, &Gap::hides_calls);
}

void add_rank(Summary& summary, const RankRecord& rank, const Job& job, const Splits& splits) {
  RankSummary& own = summary.ranks.emplace_back(RankSummary{.rank = rank.rank,
                                                            .host = rank.host,
                                                            .loss = rank.loss,
                                                            .dropped = rank.lost(),
                                                            .complete = is_whole(rank, job)});
  if (rank.life.exit) own.exit_status = rank.life.exit->status;

  std::vector<Tally> by_shape(rank.shapes.size());
  std::vector<Tally> by_membership(rank.memberships.size());
  std::vector<bool> is_split;
  for (const Membership& member : rank.memberships) is_split.push_back(tells_waiting(job, member));
  for_each_call(rank, [&](const CallRef& ref) {
    // Ops that were only captured into a graph have not run.
    if (job.communicator(*ref.membership).role == CommRole::captured) return;
    const auto membership = static_cast<std::size_t>(ref.membership - rank.memberships.data());
    Tally one;
    add_call(one, *ref.call, rank.shape_of(*ref.call).bytes);
    if (is_split[membership]) {
      const CallSplit& split = splits.of(rank, ref);
      one.wait = static_cast<std::uint64_t>(split.wait);
      one.transfer = static_cast<std::uint64_t>(split.transfer);
    }
    if (const DeviceTimes* device = ref.membership->device_times_of(ref.op)) {
      one.device_wait = device->wait;
      one.device_transit = device->transit;
    }
    by_shape[ref.call->shape] += one;
    by_membership[membership] += one;
  });

  for (std::size_t index = 0; index < by_shape.size(); ++index) {
    const Shape& shape = rank.shapes[index];
    const Tally& tally = by_shape[index];
    if (tally.calls == 0) continue;
    own.total += tally;
    own.calls_by_kind[shape.kind] += tally.calls;
    summary.by_kind[shape.kind] += tally;
    summary.by_size[{shape.kind, size_class_of(shape.bytes)}] += tally;
  }
  if (own.total.has_split()) {  // A rank that waits in several calls at once waits only once.
    const RankTimes times = splits.times_of(rank);
    own.total.wait = static_cast<std::uint64_t>(times.wait);
    own.total.transfer = static_cast<std::uint64_t>(times.transfer);
  }
  for (std::size_t index = 0; index < by_membership.size(); ++index) {
    if (by_membership[index].calls == 0) continue;
    const Communicator& comm = job.communicator(rank.memberships[index]);
    CommSummary& entry = summary.by_communicator[comm.name];
    entry.size = comm.size();
    entry.total += by_membership[index];
  }
}

/// A rank's losses count from the start of its process, so the later window has them all.
void merge_rank(RankSummary& own, const RankSummary& later) {
  for (const auto& [kind, calls] : later.calls_by_kind) own.calls_by_kind[kind] += calls;
  own.total += later.total;
  if (later.dropped >= own.dropped) std::tie(own.loss, own.dropped) = std::tie(later.loss, later.dropped);
  own.complete = own.complete && later.complete;
  if (later.exit_status) own.exit_status = later.exit_status;
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  for (const auto sum : {&Tally::calls, &Tally::bytes, &Tally::unfinished, &Tally::failed, &Tally::timed_calls,
                         &Tally::timed_bytes, &Tally::time, &Tally::launch_time, &Tally::wait, &Tally::transfer,
                         &Tally::device_wait, &Tally::device_transit}) {
    this->*sum += other.*sum;
  }
  longest = std::max(longest, other.longest);
  return *this;
}

double Tally::mean_time() const { return timed_calls == 0 ? NAN : static_cast<double>(time) / timed_calls; }

double Tally::bandwidth() const { return time == 0 || timed_bytes == 0 ? NAN : 1e9 * timed_bytes / time; }

void Summary::merge(const Summary& other) {
  for (const auto& [kind, tally] : other.by_kind) by_kind[kind] += tally;
  for (const auto& [size, tally] : other.by_size) by_size[size] += tally;
  for (const auto& [name, comm] : other.by_communicator) {
    CommSummary& own = by_communicator[name];
    own.size = std::max(own.size, comm.size);
    own.total += comm.total;
  }
  merge_by_key(ranks, other.ranks, &RankSummary::rank, merge_rank);
  merge_by_key(counters, other.counters, &CounterTotals::rank, std::mem_fn(&CounterTotals::merge));
  breakdown.merge(other.breakdown);
}

Summary summarise(const Job& job, const Splits& splits) {
  Summary summary{.counters = total_counters(job), .breakdown = break_down(job, splits)};
  for (const RankRecord& rank : job.ranks) add_rank(summary, rank, job, splits);
  return summary;
}

Summary summarise(const Job& job) { return summarise(job, Splits(job, align_clocks(job))); }

}  // namespace hccl_diag::collectives
