#include "analysis/slow/task_transfers.hpp"

#include <algorithm>
#include <span>
#include <string>

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t ranks_per_reading = 128;

/// The tasks of an op that a card runs have the times of their launch, and so are left out.
void take_transfers(const Membership& with_tasks, Membership& member) {
  for (const Task& task : with_tasks.tasks) {
    const Call* call = member.find(task.op);
    if (task.peer == no_rank || task.bytes == 0 || task.end <= task.begin) continue;
    if (call == nullptr || call->state != CallState::completed || call->taken_at != TakenAt::host) continue;
    member.transfers.push_back({task.op, task.bytes, task.end - task.begin, task.peer, task.link});
  }
  std::ranges::stable_sort(member.transfers, {}, &Transfer::op);
}

/// Returns whether any of the ranks has a transfer.
bool read_transfers(const Job& job, std::span<RankRecord> ranks, const JobSource& source, Selection selection) {
  std::string list;
  for (const RankRecord& rank : ranks) list += (list.empty() ? "" : ",") + std::to_string(rank.rank);
  selection.ranks = RankSet::parse(list);
  selection.depth = Depth::tasks;
  const Job detailed = source.load(selection);

  bool any = false;
  for (RankRecord& rank : ranks) {
    const RankRecord* with_tasks = detailed.find_rank(rank.rank);
    if (with_tasks == nullptr) continue;
    for (const Membership& tasks : with_tasks->memberships) {
      const auto name = [&](const Membership& member) -> const std::string& { return job.communicator(member).name; };
      const auto member = std::ranges::find(rank.memberships, detailed.communicator(tasks).name, name);
      if (member == rank.memberships.end()) continue;
      take_transfers(tasks, *member);
      any |= !member->transfers.empty();
    }
  }
  return any;
}

}  // namespace

void add_task_transfers(Job& job, const JobSource& source, const Selection& selection) {
  if (job.timing == Timing::device || job.timing == Timing::launch_only || job.ranks.empty()) return;
  const std::span ranks(job.ranks);
  if (!read_transfers(job, ranks.first(1), source, selection)) return;
  for (std::size_t first = 1; first < ranks.size(); first += ranks_per_reading) {
    read_transfers(job, ranks.subspan(first, std::min(ranks_per_reading, ranks.size() - first)), source, selection);
  }
}

}  // namespace hccl_diag::collectives
