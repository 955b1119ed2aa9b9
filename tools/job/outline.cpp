#include "job/outline.hpp"

#include <algorithm>

#include "job/merge.hpp"

namespace hccl_diag::collectives {
namespace {

template <class T>
void add_new(std::vector<T>& items, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
  }
}

}  // namespace

Job outline_of(Job job) {
  for (RankRecord& rank : job.ranks) {
    rank = {.rank = rank.rank,
            .host = rank.host,
            .pid = rank.pid,
            .program = rank.program,
            .source = rank.source,
            .life = rank.life,
            .period = rank.period,
            .gaps = rank.gaps,
            .loss = rank.loss,
            .damaged = rank.damaged,
            .lacks_beginning = rank.lacks_beginning,
            .cost = rank.cost};
  }
  return job;
}

void merge_outlines(Job& outline, Job later) {
  merge_by_key(outline.ranks, std::move(later.ranks), &RankRecord::rank, [](RankRecord& rank, const RankRecord& next) {
    rank.life = next.life;
    rank.loss = next.loss;
    if (next.cost) rank.cost = next.cost;
    rank.period.include(next.period);
    rank.damaged = rank.damaged || next.damaged;
    add_new(rank.gaps, next.gaps);
  });
  merge_by_key(outline.communicators, std::move(later.communicators), &Communicator::name,
               [](const Communicator&, const Communicator&) {});
  outline.world_size = std::max(outline.world_size, later.world_size);
  std::erase_if(outline.missing_ranks, [&](Rank rank) { return outline.find_rank(rank) != nullptr; });
  if (outline.timing != later.timing) outline.timing = Timing::mixed;
  outline.period.include(later.period);
  add_new(outline.notes, later.notes);
}

}  // namespace hccl_diag::collectives
