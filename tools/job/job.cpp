#include "job/job.hpp"

#include <algorithm>
#include <array>

namespace hccl_diag::collectives {

std::string_view name_of(Format format) {
  constexpr std::array names = {"capture", "ascend_profile", "flight_recorder", "logs", "profiler_trace"};
  return names.at(static_cast<std::size_t>(format));
}

std::string_view name_of(Timing timing) {
  constexpr std::array names = {"launch_only", "mixed", "completion", "device"};
  return names.at(static_cast<std::size_t>(timing));
}

std::string_view name_of(CallState state) {
  constexpr std::array names = {"unfinished", "completed",   "seen_complete", "failed",
                                "cancelled",  "launch_only", "end_unknown"};
  return names.at(static_cast<std::size_t>(state));
}

const Attempt* Job::previous_attempt() const {
  for (std::size_t number = attempt; number > 1 && attempt <= attempts.size(); --number) {
    if (attempts[number - 2].job == attempts[attempt - 1].job) return &attempts[number - 2];
  }
  return nullptr;
}

const Attempt* Job::next_attempt() const {
  for (std::size_t index = attempt; index > 0 && index < attempts.size(); ++index) {
    if (attempts[index].job == attempts[attempt - 1].job) return &attempts[index];
  }
  return nullptr;
}

const RankRecord* Job::find_rank(Rank rank) const {
  if (rank < ranks.size() && ranks[rank].rank == rank) return &ranks[rank];
  const auto found = std::ranges::lower_bound(ranks, rank, {}, &RankRecord::rank);
  return found != ranks.end() && found->rank == rank ? &*found : nullptr;
}

std::vector<std::vector<Participant>> participants_by_communicator(const Job& job) {
  std::vector<std::vector<Participant>> participants(job.communicators.size());
  for (const RankRecord& rank : job.ranks) {
    for (const Membership& member : rank.memberships) participants[member.comm].push_back({&rank, &member});
  }
  for (std::vector<Participant>& of_one : participants) {
    std::ranges::stable_sort(of_one, {}, [](const Participant& participant) { return participant.membership->rank; });
  }
  return participants;
}

}  // namespace hccl_diag::collectives
