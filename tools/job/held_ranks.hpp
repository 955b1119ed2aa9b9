// For analyses that also run on a team. There, each process holds the calls of some ranks, and the others' records are
// outlines without calls, shapes and names. So a pass over the ranks works on those that are held and then `share`s
// its results, and a question about one rank goes to its holder. See also timing/collective_fold.hpp.
#pragma once

#include <vector>

#include "job/job.hpp"
#include "job/team/exchanges.hpp"

namespace hccl_diag::collectives {

/// Replaces each entry of a list that is parallel to `Job::ranks` by that of the rank's holder.
template <class T>
void share(const Job& job, std::vector<T>& by_place) {
  if (job.team->is_alone()) return;
  std::vector<std::pair<std::size_t, T>> own;
  for (std::size_t place = 0; place < job.ranks.size(); ++place) {
    if (job.holds(job.ranks[place])) own.emplace_back(place, std::move(by_place[place]));
  }
  for (auto& [place, value] : concatenate(*job.team, std::move(own))) by_place[place] = std::move(value);
}

/// `value_of(rank)` for each of `Job::ranks`.
template <class ValueOf>
auto ask_holders(const Job& job, ValueOf value_of) {
  std::vector<decltype(value_of(job.ranks.front()))> values(job.ranks.size());
  for (std::size_t place = 0; place < job.ranks.size(); ++place) {
    if (job.holds(job.ranks[place])) values[place] = value_of(job.ranks[place]);
  }
  share(job, values);
  return values;
}

/// The result of `question()` where `rank` is held.
template <class Question>
auto ask_holder(const Job& job, const RankRecord& rank, Question question) {
  return broadcast(*job.team, rank.holder, job.holds(rank) ? question() : decltype(question()){});
}

/// The result of `question(guest)` where `rank` is held. For that, `guest` is lent to the holder with its calls.
template <class Question>
auto ask_holder(const Job& job, const RankRecord& rank, const RankRecord& guest, Question question) {
  if (guest.holder == rank.holder) return ask_holder(job, rank, [&] { return question(guest); });
  const std::string message = job.holds(guest) ? packing::pack(guest) : "";
  std::vector<std::string_view> outgoing(job.team->size());
  outgoing[rank.holder] = message;
  const std::vector<std::string> incoming = job.team->exchange(outgoing);
  return ask_holder(job, rank, [&] { return question(packing::unpack<RankRecord>(incoming[guest.holder])); });
}

}  // namespace hccl_diag::collectives
