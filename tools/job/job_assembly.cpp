#include "job/job_assembly.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "job/team/exchanges.hpp"

namespace hccl_diag::collectives {
namespace {

struct Sighting {
  Rank global_rank;
  const CommView* view;
  Membership* membership;
};
using Sightings = std::vector<Sighting>;

/// Splits the users of one name by the members that they list. Those that list none join the first list that has them.
std::vector<Sightings> split_by_members(const Sightings& all) {
  std::vector<Sightings> parts;
  const auto join = [&](const Sighting& sighting, const auto& fits) {
    const auto part = std::ranges::find_if(parts, [&](const Sightings& other) { return fits(*other.front().view); });
    (part == parts.end() ? parts.emplace_back() : *part).push_back(sighting);
  };
  for (const Sighting& one : all) {
    if (!one.view->members.empty()) join(one, [&](const CommView& view) { return view.members == one.view->members; });
  }
  for (const Sighting& one : all) {
    if (!one.view->members.empty()) continue;
    join(one, [&](const CommView& view) {
      const Rank rank = one.membership->rank;
      if (view.members.empty()) return view.size == one.view->size || view.size == 0 || one.view->size == 0;
      return rank < view.members.size() && view.members[rank] == one.global_rank;
    });
  }
  return parts;
}

/// Splits communicators that had one name in turn. The rank that saw most of them sets their times; a rank that saw
/// fewer joins the nearest in time.
std::vector<Sightings> split_by_time(const Sightings& all) {
  std::map<Rank, Sightings> by_rank;
  for (const Sighting& one : all) by_rank[one.global_rank].push_back(one);
  const Sightings* most = &by_rank.begin()->second;
  for (auto& [rank, own] : by_rank) {
    std::ranges::stable_sort(own, {}, [](const Sighting& one) { return one.view->created; });
    if (own.size() > most->size()) most = &own;
  }

  std::vector<Sightings> turns(most->size());
  for (const auto& entry : by_rank) {
    const Sightings& own = entry.second;
    std::size_t turn = 0;
    for (std::size_t index = 0; index < own.size(); ++index) {
      const auto distance = [&](std::size_t to) {
        const auto [earlier, later] = std::minmax((*most)[to].view->created, own[index].view->created);
        return later - earlier;
      };
      while (turns.size() - turn > own.size() - index && distance(turn + 1) < distance(turn)) ++turn;
      turns[turn++].push_back(own[index]);
    }
  }
  return turns;
}

Communicator communicator_of(std::string name, const Sightings& sightings) {
  Communicator comm{.name = std::move(name)};
  std::size_t size = 0;
  for (const Sighting& one : sightings) {
    if (comm.members.empty()) comm.members = one.view->members;
    size = std::max({size, std::size_t{one.view->size}, comm.members.size()});
    if (one.membership->rank != no_rank) size = std::max(size, std::size_t{one.membership->rank} + 1);
  }
  comm.members.resize(std::min<std::size_t>(size, max_world_size), no_rank);
  for (const Sighting& one : sightings) {
    if (one.membership->rank < comm.size()) comm.members[one.membership->rank] = one.global_rank;
  }
  return comm;
}

std::vector<Communicator> match_communicators(std::span<LoneRank> ranks) {
  std::map<std::string_view, Sightings> by_name;
  for (LoneRank& rank : ranks) {
    for (Membership& member : rank.record.memberships) {
      const CommView& view = rank.comms.at(member.comm);
      by_name[view.name].push_back({rank.record.rank, &view, &member});
    }
  }

  std::vector<Communicator> comms;
  for (const auto& [name, all] : by_name) {
    int uses = 0;
    for (const Sightings& part : split_by_members(all)) {
      for (const Sightings& turn : split_by_time(part)) {
        for (const Sighting& one : turn) one.membership->comm = static_cast<CommIndex>(comms.size());
        comms.push_back(communicator_of(std::string(name) + (++uses > 1 ? "#" + std::to_string(uses) : ""), turn));
      }
    }
  }
  return comms;
}

/// A communicator as large as the job, whose known ranks are all in their own places, is the whole job in order.
void complete_world_communicators(Job& job) {
  for (Communicator& comm : job.communicators) {
    if (comm.size() != job.world_size) continue;
    bool in_order = true;
    for (Rank rank = 0; rank < comm.size(); ++rank) {
      in_order = in_order && (comm.members[rank] == rank || comm.members[rank] == no_rank);
    }
    for (Rank rank = 0; in_order && rank < comm.size(); ++rank) comm.members[rank] = rank;
  }
}

std::uint32_t world_size_of(const Job& job, std::uint32_t at_least, const std::vector<Rank>& unread) {
  std::uint32_t size = std::min(at_least, max_world_size);
  const auto include = [&](Rank rank) {
    if (rank < max_world_size) size = std::max(size, rank + 1);
  };
  for (const RankRecord& rank : job.ranks) include(rank.rank);
  std::ranges::for_each(unread, include);
  for (const Communicator& comm : job.communicators) {
    size = std::max(size, comm.size());
    std::ranges::for_each(comm.members, include);
  }
  return size;
}

Timing timing_of(const Job& job) {
  bool some_followed = false;
  bool some_not = false;
  for (const RankRecord& rank : job.ranks) {
    for_each_call(rank, [&](const CallRef& ref) {
      (ref.call->state == CallState::launch_only ? some_not : some_followed) = true;
    });
  }
  some_followed = sum_over_team(*job.team, int{some_followed}) != 0;
  some_not = sum_over_team(*job.team, int{some_not}) != 0;
  if (!some_not) return Timing::completion;
  return some_followed ? Timing::mixed : Timing::launch_only;
}

/// The rank without what grows with the number of its calls.
LoneRank outline_of(LoneRank rank) {
  RankRecord& record = rank.record;
  for (Membership& member : record.memberships) member = {member.comm, member.rank, member.device, member.progress};
  record.shapes = std::vector<Shape>();
  record.call_sites = {CallSite{}};
  record.names.clear();
  record.samples = {};
  return rank;
}

/// Adds the outlines of the other processes' ranks. Of two that claim one rank, the first stays.
void add_outlines(std::vector<LoneRank>& ranks, const Team& team) {
  std::vector<LoneRank> outlines;
  for (LoneRank& rank : ranks) {
    rank.record.holder = static_cast<std::uint32_t>(team.index());
    outlines.push_back(outline_of(rank));
  }
  std::vector<LoneRank> all = concatenate(team, std::move(outlines));
  auto own = ranks.begin();
  for (LoneRank& rank : all) {
    if (rank.record.holder == team.index()) rank = std::move(*own++);
  }
  std::set<Rank> seen;
  ranks.clear();
  for (LoneRank& rank : all) {
    if (seen.insert(rank.record.rank).second) ranks.push_back(std::move(rank));
  }
}

/// Those that no process was to read.
std::vector<Rank> unread_by_all(const std::vector<Rank>& unread, const Team& team) {
  const auto intersect = [](std::set<Rank>& common, const std::set<Rank>& next) {
    std::erase_if(common, [&](Rank rank) { return !next.contains(rank); });
  };
  const std::set<Rank> common = reduce(team, std::set(unread.begin(), unread.end()), intersect);
  return {common.begin(), common.end()};
}

}  // namespace

Job assemble_job(std::vector<LoneRank> ranks, std::uint32_t world_size, const std::vector<Rank>& unread_here,
                 const Team& team) {
  if (!team.is_alone()) add_outlines(ranks, team);
  const std::vector<Rank> unread = unread_by_all(unread_here, team);
  std::ranges::sort(ranks, {}, [](const LoneRank& rank) { return rank.record.rank; });
  Job job{.communicators = match_communicators(ranks), .team = &team};
  for (LoneRank& rank : ranks) {
    std::ranges::sort(rank.record.memberships, {}, &Membership::comm);
    job.period.include(rank.record.period);
    job.ranks.push_back(std::move(rank.record));
  }
  job.timing = timing_of(job);
  job.world_size = world_size_of(job, world_size, unread);
  complete_world_communicators(job);

  std::vector<bool> left_out(job.world_size);
  for (const Rank rank : unread) {
    if (rank < job.world_size) left_out[rank] = true;
  }
  for (Rank rank = 0; rank < job.world_size; ++rank) {
    if (!left_out[rank] && job.find_rank(rank) == nullptr) job.missing_ranks.push_back(rank);
  }
  return job;
}

}  // namespace hccl_diag::collectives
