#include <algorithm>

#include "analysis/slow/slack.hpp"
#include "analysis/slow/work.hpp"
#include "io/parallel.hpp"
#include "job/held_ranks.hpp"
#include "job/merge_runs.hpp"

namespace hccl_diag::collectives {
namespace {

/// With more than this share of all blocked time in calls whose peer is unknown, the chain of waits cannot be followed.
constexpr double most_unmatched_share = 0.1;

/// The arrival of another rank has ended a wait. A large job has millions of these, hence the packing.
struct [[gnu::packed]] Release {
  Time time;
  std::uint32_t awaited;
};

struct Timeline {
  std::vector<Release> releases;  ///< By time.
  double unmatched = 0;
};

/// Sorts the periods and joins those that overlap. Returns their total length.
double unite(std::vector<Period>& periods) {
  merge_runs(periods, &Period::begin);
  std::size_t count = 0;
  for (const Period& period : periods) {
    if (count > 0 && period.begin <= periods[count - 1].end) {
      periods[count - 1].include(period);
    } else {
      periods[count++] = period;
    }
  }
  periods.resize(count);
  double length = 0;
  for (const Period& period : periods) length += static_cast<double>(period.length());
  return length;
}

Timeline measure_rank(const Job& job, std::size_t place, const Clocks& clocks, const Splits& splits,
                      const Rounds& rounds, Work& work) {
  const RankRecord& rank = job.ranks[place];
  Timeline timeline;
  std::vector<Period> blocked;
  std::vector<Period> waiting;
  std::vector<Period> waiting_for_messages;
  for_each_call(rank, [&](const CallRef& ref) {
    const Period own = splits.blocked(rank, ref);
    if (own.empty()) return;
    const Time begin = clocks.to_job(place, own.begin);
    const CallSplit& split = splits.of(rank, ref);
    blocked.push_back({begin, begin + own.length()});
    if (ref.op.is_point_to_point() && split.awaited == place) timeline.unmatched += split.wait + split.transfer;
    if (split.wait == 0) return;
    waiting.push_back({begin, begin + std::min(static_cast<Time>(split.wait), own.length())});
    if (ref.op.is_point_to_point()) waiting_for_messages.push_back(waiting.back());
    if (split.early == 0) return;
    timeline.releases.push_back(
        {clocks.to_job(place, ref.call->begin) + static_cast<Time>(split.early), split.awaited});
  });
  merge_runs(timeline.releases, [](const Release& release) { return release.time; });
  timeline.releases.shrink_to_fit();

  RankTimes& times = work.ranks[place];
  for (const Membership& member : rank.memberships) times.overrun += splits.of(rank, member).overrun;
  times.wait = unite(waiting);
  times.transfer = unite(blocked) - times.wait;
  unite(waiting_for_messages);
  work.message_waits[place].resize(rounds.count());
  for (const Period& period : waiting_for_messages) rounds.add_overlap(period, work.message_waits[place]);

  std::vector<double>& row = work.by_round[place];
  row.resize(rounds.count());
  TwoLargest pieces;
  for (std::size_t next = 1; next < blocked.size(); ++next) {
    const Period own{blocked[next - 1].end, blocked[next].begin};
    rounds.add_overlap(own, row);
    pieces.add(static_cast<double>(own.length()));
    times.own += static_cast<double>(own.length());
  }
  times.two_longest = pieces.sum();
  blank_unknown_rounds(job, place, clocks, rounds, row);
  return timeline;
}

/// Walks back from the last wait of the job. Wherever a rank had waited, the path goes on with the one it waited for.
/// In a team, the walk is handed on to the holder of each rank that it comes to.
RoundTable critical_path(const Job& job, const std::vector<Timeline>& timelines, const Rounds& rounds) {
  const std::vector<Time> last_releases = ask_holders(job, [&](const RankRecord& rank) -> Time {
    const std::vector<Release>& releases = timelines[place_of(job, rank)].releases;
    return releases.empty() ? 0 : releases.back().time;
  });
  struct Walk {
    std::size_t place;
    Time time;  ///< 0 at its end.
  };
  Walk walk{static_cast<std::size_t>(std::ranges::max_element(last_releases) - last_releases.begin()), end_of_time};
  RoundTable path(timelines.size(), std::vector<double>(rounds.count()));
  const auto walk_over_held_ranks = [&] {
    while (walk.time != 0 && job.holds(job.ranks[walk.place])) {
      const std::vector<Release>& releases = timelines[walk.place].releases;
      const auto later =
          std::ranges::lower_bound(releases, walk.time, {}, [](const Release& release) { return release.time; });
      const Walk next = later == releases.begin() ? Walk{} : Walk{std::prev(later)->awaited, std::prev(later)->time};
      rounds.add_overlap({next.time, walk.time}, path[walk.place]);
      walk = next;
    }
    return walk;
  };
  while (walk.time != 0) walk = ask_holder(job, job.ranks[walk.place], walk_over_held_ranks);
  share(job, path);
  return path;
}

}  // namespace

bool calls_block(const Job& job, const Splits& splits) {
  constexpr std::size_t sample_size = 256;
  std::int64_t collectives = 0;
  std::int64_t messages = 0;
  for (const RankRecord& rank : job.ranks) {
    for (const Membership& member : rank.memberships) {
      const auto vote = [&](const std::vector<Call>& calls, OpId (*id_of)(std::uint64_t), std::int64_t& votes) {
        const std::size_t stride = calls.size() / sample_size + 1;
        for (std::size_t index = 0; index < calls.size(); index += stride) {
          const bool blocks = calls[index].state != CallState::seen_complete &&
                              !splits.blocked(rank, {&member, &calls[index], id_of(calls[index].number)}).empty();
          votes += static_cast<std::int64_t>(stride) * (blocks ? 1 : -1);
        }
      };
      vote(member.collectives, OpId::collective, collectives);
      vote(member.point_to_point, OpId::point_to_point, messages);
    }
  }
  collectives = sum_over_team(*job.team, collectives);
  messages = sum_over_team(*job.team, messages);
  return (collectives != 0 ? collectives : messages) > 0;
}

Work measure_own_time(const Job& job, const Clocks& clocks, const Splits& splits, const Rounds& rounds) {
  Work work{.by_round = RoundTable(job.ranks.size()),
            .ranks = std::vector<RankTimes>(job.ranks.size()),
            .message_waits = RoundTable(job.ranks.size()),
            .pipelines = number_pipelines(job)};
  std::vector<Timeline> timelines(job.ranks.size());
  parallel_for(job.ranks.size(),
               [&](std::size_t place) { timelines[place] = measure_rank(job, place, clocks, splits, rounds, work); });

  share(job, work.by_round);
  share(job, work.ranks);
  share(job, work.message_waits);

  double unmatched = 0;
  double blocked = 0;
  for (const Timeline& timeline : timelines) unmatched += timeline.unmatched;
  unmatched = sum_over_team(*job.team, unmatched);
  for (const RankTimes& times : work.ranks) blocked += times.wait + times.transfer;
  if (clocks.unaligned.empty() && unmatched < most_unmatched_share * blocked) {
    work.critical = critical_path(job, timelines, rounds);
  }
  return work;
}

}  // namespace hccl_diag::collectives
