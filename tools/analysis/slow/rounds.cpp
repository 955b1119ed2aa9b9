#include "analysis/slow/rounds.hpp"

#include <algorithm>
#include <cmath>

#include "job/held_ranks.hpp"
#include "job/timing/collective_fold.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_rounds = 1000;
/// A round longer than a third of the job is cut into pieces of about a fiftieth.
constexpr Time long_round_divisor = 3;
constexpr Time piece_divisor = 50;

/// When the last rank came to each collective of the rank's widest communicators.
std::vector<Time> meeting_times(const Job& job, const RankRecord& rank, const Clocks& clocks) {
  const std::vector<std::vector<Participant>> participants = participants_by_communicator(job);
  const std::size_t widest = ask_holder(job, rank, [&] {
    std::size_t size = 2;
    for (const Membership& member : rank.memberships) {
      if (!member.collectives.empty()) size = std::max(size, participants[member.comm].size());
    }
    return size;
  });
  std::vector<Time> times;
  for (const Membership& member : rank.memberships) {
    const std::vector<Participant>& members = participants[member.comm];
    if (members.size() != widest) continue;
    const auto arrival = [&](const OpMember& op_member) {
      return clocks.to_job(place_of(job, *members[op_member.participant].rank), op_member.call->begin);
    };
    const auto keep_later = [](Time& last, Time next) { last = std::max(last, next); };
    std::ranges::copy(fold_collectives(job, members, arrival, keep_later), std::back_inserter(times));
  }
  return times;
}

/// Cuts at one rank's calls, so that a single stall stays within one round.
std::vector<Time> cut_long_rounds(const std::vector<Time>& cuts, const RankRecord& rank, const HostClock& clock) {
  const Time span = cuts.back() - cuts.front();
  const auto is_long = [&](Time from, Time to) { return to - from > span / long_round_divisor; };
  if (std::ranges::adjacent_find(cuts, is_long) == cuts.end()) return cuts;

  const std::vector<CallRef> calls = calls_in_time_order(rank);
  auto call = calls.begin();
  std::vector<Time> finer = {cuts.front()};
  for (std::size_t next = 1; next < cuts.size(); ++next) {
    for (; call != calls.end() && clock.to_job(call->call->begin) < cuts[next]; ++call) {
      const Time time = clock.to_job(call->call->begin);
      if (is_long(cuts[next - 1], cuts[next]) && time > finer.back() + span / piece_divisor) finer.push_back(time);
    }
    finer.push_back(cuts[next]);
  }
  return finer;
}

std::vector<Time> thinned(const std::vector<Time>& cuts) {
  if (cuts.size() <= most_rounds) return cuts;
  const Time shortest = (cuts.back() - cuts.front()) / most_rounds;
  std::vector<Time> kept = {cuts.front()};
  for (const Time cut : cuts) {
    if (cut - kept.back() > shortest || cut == cuts.back()) kept.push_back(cut);
  }
  return kept;
}

}  // namespace

RoundRange Rounds::overlapping(const Period& period) const {
  if (cuts.empty() || period.empty()) return {};
  const auto first = std::upper_bound(cuts.begin() + 1, cuts.end(), period.begin) - (cuts.begin() + 1);
  const auto last = std::lower_bound(cuts.begin(), cuts.end() - 1, period.end) - cuts.begin();
  return {static_cast<std::size_t>(first), static_cast<std::size_t>(std::max(first, last))};
}

void Rounds::add_overlap(const Period& period, std::span<double> row) const {
  const RoundRange range = overlapping(period);
  for (std::size_t round = range.first; round < range.last; ++round) {
    row[round] += static_cast<double>(period.intersection({cuts[round], cuts[round + 1]}).length());
  }
}

Period active_period(const Job& job, std::size_t place, const Clocks& clocks) {
  Period active;
  for (const Membership& member : job.ranks[place].memberships) {
    for (const std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
      if (calls->empty()) continue;
      for (const Time time : {calls->front().begin, calls->back().begin, calls->back().end}) {
        active.include(clocks.to_job(place, time));
      }
    }
  }
  return active;
}

Rounds cut_into_rounds(const Job& job, const Clocks& clocks) {
  std::size_t reference = 0;
  Period longest;
  Period common = Period::always();
  const std::vector<Period> active_periods =
      ask_holders(job, [&](const RankRecord& rank) { return active_period(job, place_of(job, rank), clocks); });
  for (std::size_t place = 0; place < job.ranks.size(); ++place) {
    const Period active = active_periods[place];
    if (active.empty()) continue;
    common = common.intersection(active);
    if (active.length() / 2 <= longest.length()) continue;
    reference = place;
    longest = active;
  }
  if (longest.empty()) return {};

  std::vector<Time> cuts = meeting_times(job, job.ranks[reference], clocks);
  cuts.insert(cuts.end(), {common.begin, common.end});
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return {ask_holder(job, job.ranks[reference], [&] {
    return thinned(cut_long_rounds(cuts, job.ranks[reference], clocks.clocks[clocks.clock_of[reference]]));
  })};
}

void blank_unknown_rounds(const Job& job, std::size_t place, const Clocks& clocks, const Rounds& rounds,
                          std::span<double> row) {
  const auto blank = [&](const Period& period) {
    const RoundRange range = rounds.overlapping(period);
    std::ranges::fill(row.subspan(range.first, range.last - range.first), NAN);
  };
  const auto to_job = [&](Time time) { return time == end_of_time ? time : clocks.to_job(place, time); };
  const RankRecord& rank = job.ranks[place];
  const Period active = active_period(job, place, clocks);
  blank({0, active.begin});
  blank({active.end, end_of_time});
  for (const Gap& gap : rank.gaps) {
    if (gap.hides_calls()) blank({to_job(gap.period.begin), to_job(gap.period.end)});
  }
  if (job.format != Format::capture) return;  // Elsewhere, numbers may skip although nothing was lost.
  for (const Membership& member : rank.memberships) {
    for (const std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
      for (std::size_t index = 1; index < calls->size(); ++index) {
        const Call& before = (*calls)[index - 1];
        const Call& call = (*calls)[index];
        const bool end_lost = before.state == CallState::end_unknown && rank.shape_of(before).blocking;
        if (end_lost || call.number != before.number + 1) blank({to_job(before.begin), to_job(call.begin)});
      }
    }
  }
}

double sum_over(std::span<const double> row, RoundRange range) {
  double sum = 0;
  for (const double value : row.subspan(range.first, range.last - range.first)) sum += std::isnan(value) ? 0 : value;
  return sum;
}

}  // namespace hccl_diag::collectives
