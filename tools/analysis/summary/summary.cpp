#include "analysis/summary/summary.hpp"

#include <algorithm>
#include <cmath>

#include "job/shape_table.hpp"
#include "job/team/exchanges.hpp"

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
  const bool reaches_end = job.format != Format::capture || rank.life.exit || rank.life.last_sign >= job.window.end;
  return reaches_end && rank.lost() == 0 && !rank.damaged && !rank.lacks_beginning &&
         std::ranges::none_of(rank.gaps, &Gap::hides_calls);
}

void add_rank(Summary& summary, const RankRecord& rank, const Job& job) {
  RankSummary& own = summary.ranks.emplace_back(RankSummary{.rank = rank.rank,
                                                            .host = rank.host,
                                                            .loss = rank.loss,
                                                            .dropped = rank.lost(),
                                                            .complete = is_whole(rank, job)});
  if (rank.life.exit) own.exit_status = rank.life.exit->status;

  std::vector<Tally> by_shape(rank.shapes.size());
  std::vector<Tally> by_membership(rank.memberships.size());
  for_each_call(rank, [&](const CallRef& ref) {
    const DeviceTimes* device =
        ref.membership->device_times.empty() ? nullptr : ref.membership->device_times_of(ref.op);
    for (Tally* tally : {&by_shape[ref.call->shape], &by_membership[ref.membership - rank.memberships.data()]}) {
      add_call(*tally, *ref.call, rank.shape_of(*ref.call).bytes);
      if (device != nullptr) *tally += {.wait = device->wait, .transit = device->transit};
    }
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
  for (std::size_t index = 0; index < by_membership.size(); ++index) {
    if (by_membership[index].calls == 0) continue;
    const Communicator& comm = job.communicator(rank.memberships[index]);
    CommSummary& entry = summary.by_communicator[comm.name];
    entry.size = comm.size();
    entry.total += by_membership[index];
  }
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  for (const auto sum : {&Tally::calls, &Tally::bytes, &Tally::unfinished, &Tally::failed, &Tally::timed_calls,
                         &Tally::timed_bytes, &Tally::time, &Tally::launch_time, &Tally::wait, &Tally::transit}) {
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
  ranks.insert(ranks.end(), other.ranks.begin(), other.ranks.end());
  std::ranges::stable_sort(ranks, {}, &RankSummary::rank);
}

Summary summarise(const Job& job) {
  Summary summary;
  for (const RankRecord& rank : job.ranks) {
    if (job.holds(rank)) add_rank(summary, rank, job);
  }
  summary = reduce(*job.team, std::move(summary), [](Summary& sum, const Summary& next) { sum.merge(next); });
  summary.counters = total_counters(job);
  return summary;
}

}  // namespace hccl_diag::collectives
