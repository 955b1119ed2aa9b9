#include "analysis/slow/op_costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/output/human.hpp"
#include "io/parallel.hpp"
#include "job/shape_table.hpp"

namespace hccl_diag::collectives {
namespace {

/// Multiples of one rank's block: the op's whole buffer, and what crosses each rank's links.
struct Volume {
  double algorithm = 1;
  double bus = 1;
};

Volume volume_of(OpKind kind, double ranks) {
  using enum OpKind;
  if (kind == all_reduce) return {1, 2 * (ranks - 1) / ranks};
  if (kind == all_gather || kind == reduce_scatter || kind == all_to_all || kind == gather || kind == scatter) {
    return {ranks, ranks - 1};
  }
  if (kind == all_to_all_v || kind == all_to_all_vc) return {1, (ranks - 1) / ranks};
  return {};
}

void add_cost(OpCost& cost, const Shape& shape, const CallSplit& split, std::uint32_t comm_size) {
  ++cost.calls;
  cost.bytes += shape.bytes;
  cost.wait += split.wait;
  cost.transfer += split.transfer;
  if (split.whole) cost.shortest = std::min<double>(cost.shortest, split.transfer);
  if (!split.whole || shape.bytes == 0 || comm_size < 2) return;
  const Volume volume = volume_of(shape.kind, comm_size);
  cost.whole_transfer += split.transfer;
  cost.algorithm_bytes += volume.algorithm * shape.bytes;
  cost.bus_bytes += volume.bus * shape.bytes;
}

OpCosts costs_of_rank(const Job& job, const RankRecord& rank, const Splits& splits) {
  struct Pending {
    std::size_t expected = 0;
    std::size_t seen = 0;
    OpSeries series;
  };
  std::map<std::tuple<CommIndex, OpKind, std::uint64_t>, Pending> pending;
  std::vector<std::pair<const Membership*, Pending*>> by_shape(rank.shapes.size());
  const auto pending_of = [&](const CallRef& ref) -> Pending* {
    if (ref.call->state == CallState::open || ref.call->state == CallState::end_unknown) return nullptr;
    auto& [member, entry] = by_shape[ref.call->shape];
    if (std::exchange(member, ref.membership) == ref.membership) return entry;
    const Shape& shape = rank.shape_of(*ref.call);
    return entry = &pending[{ref.membership->comm, shape.kind, size_class_of(shape.bytes)}];
  };
  const auto add = [&](const CallRef& ref, Time launch_gap) {
    Pending* entry = pending_of(ref);
    if (entry == nullptr) return;
    OpCost& part = entry->series.parts[entry->seen++ * OpSeries::part_count / entry->expected];
    add_cost(part, rank.shape_of(*ref.call), splits.of(rank, ref), job.communicator(*ref.membership).size());
    if (ref.call->state == CallState::completed || launch_gap == 0) return;
    part.launch_gap += launch_gap;
    part.shortest = std::min(part.shortest, static_cast<double>(launch_gap));
  };

  bool has_launches = false;
  for_each_call(rank, [&](const CallRef& ref) {
    if (Pending* entry = pending_of(ref)) ++entry->expected;
    has_launches |= ref.call->state == CallState::launch_only || ref.call->state == CallState::seen_complete;
  });
  if (has_launches) {
    const std::vector<CallRef> calls = calls_in_time_order(rank);
    for (std::size_t index = 0; index < calls.size(); ++index) {
      add(calls[index], index == 0 ? 0 : calls[index].call->begin - calls[index - 1].call->begin);
    }
  } else {
    for_each_call(rank, [&](const CallRef& ref) { add(ref, 0); });
  }

  OpCosts costs;
  for (const auto& [key, entry] : pending) {
    const auto [comm, kind, size_class] = key;
    costs[{kind, size_class, job.communicators[comm].name}] = entry.series;
  }
  return costs;
}

}  // namespace

OpCost& OpCost::operator+=(const OpCost& other) {
  calls += other.calls;
  shortest = std::min(shortest, other.shortest);
  for (const auto sum : {&OpCost::bytes, &OpCost::wait, &OpCost::transfer, &OpCost::launch_gap, &OpCost::whole_transfer,
                         &OpCost::algorithm_bytes, &OpCost::bus_bytes}) {
    this->*sum += other.*sum;
  }
  return *this;
}

double OpCost::algorithm_bandwidth() const { return whole_transfer > 0 ? 1e9 * algorithm_bytes / whole_transfer : NAN; }

double OpCost::bus_bandwidth() const { return whole_transfer > 0 ? 1e9 * bus_bytes / whole_transfer : NAN; }

OpCost OpSeries::total() const {
  OpCost sum;
  for (const OpCost& part : parts) sum += part;
  return sum;
}

void OpSeries::merge(const OpSeries& later) {
  for (std::size_t part = 0; part < part_count; ++part) parts[part] += later.parts[part];
  ranks = std::max(ranks, later.ranks);
}

OpCosts tally_op_costs(const Job& job, const Splits& splits) {
  OpCosts costs;
  parallel_in_order(job.ranks.size(), [&](std::size_t index) {
    return [&costs, own = costs_of_rank(job, job.ranks[index], splits)] {
      for (const auto& [key, series] : own) {
        OpSeries& sum = costs[key];
        sum.merge(series);
        ++sum.ranks;
      }
    };
  });
  return costs;
}

std::map<OpKey, OpCost> by_kind_and_size(const OpCosts& costs) {
  std::map<OpKey, OpCost> joined;
  for (const auto& [key, series] : costs) joined[{key.kind, key.size_class}] += series.total();
  return joined;
}

std::string describe_op(OpKind kind, const OpCost& cost) {
  if (cost.bytes == 0) return std::string(name_of(kind));
  return fmt::format("{} of {}", name_of(kind), format_bytes(cost.bytes / cost.calls));
}

}  // namespace hccl_diag::collectives
