#include "job/job_assembly.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace hccl_diag::collectives {
namespace {

struct CommMember {
  Rank global_rank;
  const CommView* view;
  Membership* membership;
};
using CommMembers = std::vector<CommMember>;

/// Splits the users of one name by identity, if two of them claim the same rank and so cannot be of one communicator.
std::vector<CommMembers> split_by_identity(const CommMembers& all) {
  std::set<Rank> claimed;
  if (std::ranges::all_of(all, [&](const CommMember& one) { return claimed.insert(one.membership->rank).second; })) {
    return {all};
  }
  CommMembers by_age = all;
  std::ranges::stable_sort(by_age, {}, [](const CommMember& one) { return one.view->created; });
  std::map<std::uint64_t, std::size_t> part_of_identity;
  for (const CommMember& one : by_age) part_of_identity.try_emplace(one.view->identity, part_of_identity.size());
  std::vector<CommMembers> parts(part_of_identity.size());
  for (const CommMember& one : all) parts[part_of_identity[one.view->identity]].push_back(one);
  return parts;
}

/// Splits the users of one name by the members that they list. Those that list none join the first list that has them.
std::vector<CommMembers> split_by_members(const CommMembers& all) {
  std::vector<CommMembers> parts;
  const auto join = [&](const CommMember& member, const auto& fits) {
    const auto part = std::ranges::find_if(parts, [&](const CommMembers& other) { return fits(*other.front().view); });
    (part == parts.end() ? parts.emplace_back() : *part).push_back(member);
  };
  for (const CommMember& one : all) {
    if (!one.view->members.empty()) join(one, [&](const CommView& view) { return view.members == one.view->members; });
  }
  for (const CommMember& one : all) {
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
std::vector<CommMembers> split_by_time(const CommMembers& all) {
  std::map<Rank, CommMembers> by_rank;
  for (const CommMember& one : all) by_rank[one.global_rank].push_back(one);
  const CommMembers* most = &by_rank.begin()->second;
  for (auto& [rank, own] : by_rank) {
    std::ranges::stable_sort(own, {}, [](const CommMember& one) { return one.view->created; });
    if (own.size() > most->size()) most = &own;
  }

  std::vector<CommMembers> turns(most->size());
  for (const auto& entry : by_rank) {
    const CommMembers& own = entry.second;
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

Communicator communicator_of(std::string name, const CommMembers& users) {
  Communicator comm{.name = std::move(name), .role = users.front().view->role};
  std::size_t size = 0;
  for (const CommMember& one : users) {
    if (comm.members.empty()) comm.members = one.view->members;
    size = std::max({size, std::size_t{one.view->size}, comm.members.size()});
    if (one.membership->rank != no_rank) size = std::max(size, std::size_t{one.membership->rank} + 1);
  }
  comm.members.resize(std::min<std::size_t>(size, max_world_size), no_rank);
  for (const CommMember& one : users) {
    if (one.membership->rank < comm.size()) comm.members[one.membership->rank] = one.global_rank;
  }
  return comm;
}

/// Returns the members of each of the communicators that had the same name.
std::vector<CommMembers> split_same_name(const CommMembers& all) {
  std::vector<CommMembers> comms;
  for (const CommMembers& alike : split_by_identity(all)) {
    for (const CommMembers& part : split_by_members(alike)) {
      for (CommMembers& turn : split_by_time(part)) comms.push_back(std::move(turn));
    }
  }
  return comms;
}

/// A sub-communicator, and its members as ranks of its parent.
struct SubCommunicator {
  CommIndex comm = 0;
  CommIndex parent = 0;
  const std::vector<Rank>* parent_ranks = nullptr;
};

constexpr CommIndex left_out_comm = UINT32_MAX;

/// `views` are the rank's, in the order of its memberships. Parents come before their children.
void add_sub_communicators(const std::vector<Membership>& members, const std::vector<const CommView*>& views,
                           std::vector<SubCommunicator>& children) {
  std::map<std::uint64_t, CommIndex> by_identity;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const CommView& view = *views[index];
    const CommIndex comm = members[index].comm;
    if (comm == left_out_comm) continue;
    const auto parent = by_identity.find(view.parent_identity);
    if (parent != by_identity.end()) children.push_back({comm, parent->second, &view.parent_ranks});
    if (view.identity != 0 && view.role == CommRole::ordinary) by_identity[view.identity] = comm;
  }
}

void complete_sub_communicators(Job& job, const std::vector<SubCommunicator>& children) {
  for (const SubCommunicator& child : children) {
    std::vector<Rank>& members = job.communicators[child.comm].members;
    for (std::size_t rank = 0; rank < std::min(members.size(), child.parent_ranks->size()); ++rank) {
      if (members[rank] != no_rank) continue;
      members[rank] = job.communicators[child.parent].global_rank((*child.parent_ranks)[rank]);
    }
  }
}

std::vector<Communicator> match_communicators(std::span<UnmatchedRank> ranks, std::vector<SubCommunicator>& children) {
  std::map<std::pair<std::string_view, CommRole>, CommMembers> by_name;
  std::vector<std::vector<const CommView*>> views;
  for (UnmatchedRank& rank : ranks) {
    views.emplace_back();
    for (Membership& member : rank.record.memberships) {
      const CommView& view = rank.comms.at(member.comm);
      views.back().push_back(&view);
      by_name[{view.name, view.role}].push_back({rank.record.rank, &view, &member});
    }
  }

  std::vector<Communicator> comms;
  std::map<std::string_view, int> uses;
  for (const auto& [key, all] : by_name) {
    for (const CommMembers& users : split_same_name(all)) {
      const bool is_over = std::ranges::all_of(users, [](const CommMember& one) { return one.view->is_over; });
      for (const CommMember& one : users)
        one.membership->comm = is_over ? left_out_comm : static_cast<CommIndex>(comms.size());
      if (is_over) continue;
      const int use = ++uses[key.first];
      comms.push_back(communicator_of(std::string(key.first) + (use > 1 ? "#" + std::to_string(use) : ""), users));
    }
  }
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    std::vector<Membership>& members = ranks[index].record.memberships;
    add_sub_communicators(members, views[index], children);
    std::erase_if(members, [](const Membership& member) { return member.comm == left_out_comm; });
  }
  return comms;
}

/// A communicator as large as the job, whose known members all have their global rank, is taken to be the world.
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
  std::uint64_t unfollowed = 0;
  std::uint64_t ended_on_card = 0;
  std::uint64_t ended_on_host = 0;
  for (const RankRecord& rank : job.ranks) {
    for_each_call(rank, [&](const CallRef& ref) {
      const CommRole role = job.communicator(*ref.membership).role;
      if (role == CommRole::creation || role == CommRole::captured) return;
      if (ref.call->state == CallState::launch_only) {
        ++unfollowed;
        return;
      }
      some_followed = true;
      if (ref.call->is_complete()) ++(ref.call->taken_at == TakenAt::card ? ended_on_card : ended_on_host);
    });
  }
  const bool some_not = unfollowed != 0;
  // A few ops that went unfollowed do not change what a result's times stand for.
  constexpr std::uint64_t card_times_per_other = 20;
  const std::uint64_t others = unfollowed + ended_on_host;
  if (ended_on_card > card_times_per_other * others) return Timing::device;
  if (!some_not) return Timing::completion;
  return some_followed ? Timing::mixed : Timing::launch_only;
}

}  // namespace

Job assemble_job(std::vector<UnmatchedRank> ranks, std::uint32_t world_size, const std::vector<Rank>& unread) {
  std::ranges::sort(ranks, {}, [](const UnmatchedRank& rank) { return rank.record.rank; });
  std::vector<SubCommunicator> children;
  Job job{.communicators = match_communicators(ranks, children)};
  for (UnmatchedRank& rank : ranks) {
    std::ranges::sort(rank.record.memberships, {}, &Membership::comm);
    job.period.include(rank.record.period);
    job.ranks.push_back(std::move(rank.record));
  }
  job.timing = timing_of(job);
  job.world_size = world_size_of(job, world_size, unread);
  complete_world_communicators(job);
  complete_sub_communicators(job, children);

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
