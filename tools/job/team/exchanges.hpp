// What the processes of a team tell each other. For a process that is alone, nothing is packed or copied.
#pragma once

#include <iterator>
#include <vector>

#include "job/team/packing.hpp"
#include "job/team/team.hpp"

namespace hccl_diag::collectives {

/// Gives each process its entry of `outgoing`, and returns what each gave this one.
template <class T>
std::vector<T> deal(const Team& team, std::vector<T> outgoing) {
  if (team.is_alone()) return outgoing;
  std::vector<std::string> messages;
  messages.reserve(outgoing.size());
  for (T& value : outgoing) messages.push_back(packing::pack(std::exchange(value, {})));
  messages = team.exchange(std::vector<std::string_view>(messages.begin(), messages.end()));
  for (std::size_t from = 0; from < team.size(); ++from)
    outgoing[from] = packing::unpack<T>(std::exchange(messages[from], {}));
  return outgoing;
}

/// Every process's value, in the order of the processes.
template <class T>
std::vector<T> gather(const Team& team, T own) {
  std::vector<T> all(team.size());
  if (!team.is_alone()) {
    const std::string message = packing::pack(own);
    std::vector<std::string> messages = team.exchange(std::vector<std::string_view>(team.size(), message));
    for (std::size_t from = 0; from < team.size(); ++from) {
      if (from != team.index()) all[from] = packing::unpack<T>(std::exchange(messages[from], {}));
    }
  }
  all[team.index()] = std::move(own);
  return all;
}

/// Every process's items, one process after the other.
template <class T>
std::vector<T> concatenate(const Team& team, std::vector<T> own) {
  if (team.is_alone()) return own;
  std::vector<T> all;
  for (std::vector<T>& items : gather(team, std::move(own)))
    std::move(items.begin(), items.end(), std::back_inserter(all));
  return all;
}

/// Folds every process's value into the first's with `combine(T& sum, T& next)`.
template <class T, class Combine>
T reduce(const Team& team, T own, Combine combine) {
  std::vector<T> all = gather(team, std::move(own));
  for (std::size_t next = 1; next < all.size(); ++next) combine(all[0], all[next]);
  return std::move(all[0]);
}

template <class Number>
Number sum_over_team(const Team& team, Number own) {
  return reduce(team, own, [](Number& sum, Number next) { sum += next; });
}

/// The value of process `from`.
template <class T>
T broadcast(const Team& team, std::size_t from, T own) {
  if (team.is_alone()) return own;
  const std::string message = from == team.index() ? packing::pack(own) : "";
  return packing::unpack<T>(team.exchange(std::vector<std::string_view>(team.size(), message))[from]);
}

}  // namespace hccl_diag::collectives
