#include "job/rank_record.hpp"

#include <algorithm>
#include <utility>

#include "job/merge.hpp"

namespace hccl_diag::collectives {

const Call* Membership::find(OpId op) const {
  const std::vector<Call>& calls = op.is_point_to_point() ? point_to_point : collectives;
  if (calls.empty() || op.number() > calls.back().number) return nullptr;

  // Numbers are consecutive unless calls were lost.
  const std::uint64_t from_last = calls.back().number - op.number();
  if (from_last < calls.size() && calls[calls.size() - 1 - from_last].number == op.number()) {
    return &calls[calls.size() - 1 - from_last];
  }
  const auto found = std::ranges::lower_bound(calls, op.number(), {}, &Call::number);
  return found != calls.end() && found->number == op.number() ? &*found : nullptr;
}

Call* Membership::find(OpId op) { return const_cast<Call*>(std::as_const(*this).find(op)); }

const DeviceTimes* Membership::device_times_of(OpId op) const {
  const auto found = std::ranges::lower_bound(device_times, op, {}, &DeviceTimes::op);
  return found != device_times.end() && found->op == op ? &*found : nullptr;
}

std::string_view RankRecord::name(NameId id) const {
  const auto found = names.find(id);
  return found == names.end() ? std::string_view() : found->second;
}

const Membership* RankRecord::membership(CommIndex comm) const {
  const auto found = std::ranges::lower_bound(memberships, comm, {}, &Membership::comm);
  return found != memberships.end() && found->comm == comm ? &*found : nullptr;
}

std::vector<CallRef> calls_in_time_order(const RankRecord& rank) {
  std::size_t count = 0;
  for (const Membership& member : rank.memberships) count += member.collectives.size() + member.point_to_point.size();
  std::vector<CallRef> calls;
  calls.reserve(count);
  for_each_call(rank, [&](const CallRef& call) { calls.push_back(call); });
  merge_runs(calls, [](const CallRef& ref) { return ref.call->begin; });
  return calls;
}

}  // namespace hccl_diag::collectives
