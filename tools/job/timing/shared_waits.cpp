// Splits on a team. Hidden waits aside, a call's split depends only on the other ranks' calls in the same op. So the
// ops are dealt out: each process gets all ranks' calls of some ops, splits them as a job of their own, and sends the
// results back to the ranks' holders.
#include <algorithm>
#include <map>

#include "job/team/exchanges.hpp"
#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {
namespace {

/// With more, a process has fewer of the others' calls at a time.
constexpr std::size_t dealing_passes = 4;

/// The same for all calls of a collective, and for all messages between two ranks.
std::uint64_t lot_of(const Job& job, const RankRecord& rank, const CallRef& ref) {
  const Membership& member = *ref.membership;
  std::uint64_t key = ref.op.number();
  if (ref.op.is_point_to_point()) {
    const Rank peer = rank.shape_of(*ref.call).peer;
    key = job.communicator(member).size() == 2
              ? 0
              : std::uint64_t{std::min(member.rank, peer)} << 32 | std::max(member.rank, peer);
  }
  return ((key + member.comm) * 0x9E3779B97F4A7C15 >> 32) % (job.team->size() * dealing_passes);
}

/// Calls `visit(process, ref)` for the rank's calls that are dealt out in this pass.
template <class Visit>
void for_each_dealt_call(const Job& job, const RankRecord& rank, std::size_t pass, Visit visit) {
  for_each_call(rank, [&](const CallRef& ref) {
    const std::uint64_t lot = lot_of(job, rank, ref);
    if (lot % dealing_passes == pass) visit(lot / dealing_passes, ref);
  });
}

std::size_t index_of(const RankRecord& rank, const Membership& member) {
  return static_cast<std::size_t>(&member - rank.memberships.data());
}

/// For each process, the rank with only the calls that go there.
std::vector<RankRecord> pieces_of(const Job& job, const RankRecord& rank, std::size_t pass) {
  RankRecord blank{.rank = rank.rank, .shapes = rank.shapes};
  for (const Membership& member : rank.memberships) blank.memberships.push_back({member.comm, member.rank});
  std::vector<RankRecord> pieces(job.team->size(), blank);
  for_each_dealt_call(job, rank, pass, [&](std::size_t process, const CallRef& ref) {
    Membership& piece = pieces[process].memberships[index_of(rank, *ref.membership)];
    (ref.op.is_point_to_point() ? piece.point_to_point : piece.collectives).push_back(*ref.call);
    if (const DeviceTimes* times = ref.membership->device_times_of(ref.op)) piece.device_times.push_back(*times);
  });
  for (const Membership& member : rank.memberships) {
    for (const Wait& wait : member.waits) {
      const Call* call = member.find(wait.op);
      if (call == nullptr) continue;
      const std::uint64_t lot = lot_of(job, rank, {&member, call, wait.op});
      if (lot % dealing_passes == pass)
        pieces[lot / dealing_passes].memberships[index_of(rank, member)].waits.push_back(wait);
    }
  }
  for (RankRecord& piece : pieces) {
    for (Membership& member : piece.memberships) std::ranges::sort(member.device_times, {}, &DeviceTimes::op);
  }
  return pieces;
}

/// All ranks, with the calls that fall to this process.
Job dealt_job(const Job& job, std::size_t pass) {
  std::vector<std::vector<RankRecord>> outgoing(job.team->size());
  for (const RankRecord& rank : job.ranks) {
    if (!job.holds(rank)) continue;
    std::vector<RankRecord> pieces = pieces_of(job, rank, pass);
    for (std::size_t process = 0; process < pieces.size(); ++process)
      outgoing[process].push_back(std::move(pieces[process]));
  }
  Job dealt{
      .format = job.format, .timing = job.timing, .world_size = job.world_size, .communicators = job.communicators};
  for (std::vector<RankRecord>& ranks : deal(*job.team, std::move(outgoing)))
    std::ranges::move(ranks, std::back_inserter(dealt.ranks));
  std::ranges::sort(dealt.ranks, {}, &RankRecord::rank);
  return dealt;
}

}  // namespace

// `returns` follow from all of a rank's calls, so they travel beside its pieces.
void Splits::deal_returns(Splits& part, std::size_t pass) const {
  using Returns = std::map<std::pair<std::size_t, std::size_t>, std::vector<Time>>;  // By place and membership.
  const Job& job = *job_;
  std::vector<Returns> outgoing(job.team->size());
  for (const RankRecord& rank : job.ranks) {
    for_each_dealt_call(job, rank, pass, [&](std::size_t process, const CallRef& ref) {
      const std::vector<Time>& returns = of(rank, *ref.membership).returns;
      if (!ref.op.is_point_to_point() || returns.empty()) return;
      outgoing[process][{place_of(job, rank), index_of(rank, *ref.membership)}].push_back(
          returns[ref.call - ref.membership->point_to_point.data()]);
    });
  }
  for (Returns& received : deal(*job.team, std::move(outgoing))) {
    for (auto& [owner, returns] : received) part.ranks_[owner.first][owner.second].returns = std::move(returns);
  }
}

void Splits::split_in_team(const Clocks& clocks) {
  using RankSplits = std::vector<MembershipSplits>;
  const Job& job = *job_;
  for (std::size_t pass = 0; pass < dealing_passes; ++pass) {
    const Job dealt = dealt_job(job, pass);
    Splits part(dealt, marks_waits_);
    deal_returns(part, pass);
    part.split_alone(clocks);
    std::vector<std::vector<RankSplits>> results(job.team->size());
    for (std::size_t place = 0; place < job.ranks.size(); ++place)
      results[job.ranks[place].holder].push_back(std::move(part.ranks_[place]));
    results = deal(*job.team, std::move(results));

    std::size_t held = 0;
    for (const RankRecord& rank : job.ranks) {
      if (!job.holds(rank)) continue;
      RankSplits& own = ranks_[place_of(job, rank)];
      // A piece's splits are in the order of its calls, so they are taken from the back while going backwards.
      std::vector<std::pair<std::size_t, CallRef>> calls;
      for_each_dealt_call(job, rank, pass,
                          [&](std::size_t process, const CallRef& ref) { calls.emplace_back(process, ref); });
      for (; !calls.empty(); calls.pop_back()) {
        const auto& [process, ref] = calls.back();
        const std::size_t member = index_of(rank, *ref.membership);
        MembershipSplits& piece = results[process][held][member];
        std::vector<CallSplit>& returned = ref.op.is_point_to_point() ? piece.point_to_point : piece.collectives;
        if (ref.op.is_point_to_point()) {
          own[member].point_to_point[ref.call - ref.membership->point_to_point.data()] = returned.back();
        } else {
          own[member].collectives[ref.call - ref.membership->collectives.data()] = returned.back();
        }
        returned.pop_back();
      }
      for (const std::vector<RankSplits>& of_process : results) {
        for (std::size_t member = 0; member < own.size(); ++member) {
          own[member].lateness += of_process[held][member].lateness;
          own[member].overrun += of_process[held][member].overrun;
        }
      }
      ++held;
    }
  }
}

}  // namespace hccl_diag::collectives
