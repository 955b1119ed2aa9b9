#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "job/matching.hpp"
#include "job/team/exchanges.hpp"

namespace hccl_diag::collectives {

/// A value for each collective of one communicator, in their order, also where a team shares its ranks. `value_of`
/// gives a member's, and `combine(T& sum, const T& next)` must not depend on the order.
template <class ValueOf, class Combine>
auto fold_collectives(const Job& job, std::span<const Participant> participants, ValueOf value_of, Combine combine) {
  using Value = decltype(value_of(std::declval<const OpMember&>()));
  struct Partial {
    std::uint64_t number;
    Value value;
  };
  std::vector<Partial> partials;
  for_each_collective(participants, [&](std::span<const OpMember> op_members) {
    partials.push_back({op_members[0].call->number, value_of(op_members[0])});
    for (const OpMember& op_member : op_members.subspan(1)) combine(partials.back().value, value_of(op_member));
  });
  partials = concatenate(*job.team, std::move(partials));
  std::ranges::stable_sort(partials, {}, &Partial::number);

  std::vector<Value> values;
  for (std::size_t index = 0; index < partials.size(); ++index) {
    if (index > 0 && partials[index].number == partials[index - 1].number) {
      combine(values.back(), partials[index].value);
    } else {
      values.push_back(partials[index].value);
    }
  }
  return values;
}

}  // namespace hccl_diag::collectives
