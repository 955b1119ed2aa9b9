#include "bench/jobs/program.hpp"

#include <map>
#include <utility>

namespace hccl_diag::generator {
namespace {

constexpr std::uint64_t activation_count = 8 << 20;
constexpr std::uint64_t parameter_count = 128 << 20;
constexpr Time glue_ns = 100'000;
constexpr Time optimiser_ns = 3'000'000;

}  // namespace

std::vector<Instruction> step_program(const JobPlan& plan, std::uint32_t stage) {
  std::vector<Instruction> program;
  Time work = 0;
  const auto call = [&](bool happens, OpKind kind, Axis axis, std::uint64_t count, Rank peer = no_rank) {
    if (happens) program.push_back({std::exchange(work, 0) + glue_ns, kind, axis, count, peer});
  };
  const double weight = stage + 1 == plan.pipeline ? plan.last_stage_work : 1;
  const auto pass = [&](Rank from, Rank to, Time layer_ns) {
    for (std::uint32_t microbatch = 0; microbatch < plan.microbatches; ++microbatch) {
      call(from < plan.pipeline, OpKind::receive, Axis::pipeline, activation_count, from);
      for (std::uint32_t layer = 0; layer < plan.layers; ++layer) {
        work += static_cast<Time>(layer_ns * weight);
        call(plan.tensor > 1, OpKind::all_reduce, Axis::tensor, activation_count);
      }
      call(to < plan.pipeline, OpKind::send, Axis::pipeline, activation_count, to);
    }
  };
  pass(stage - 1, stage + 1, layer_forward_ns);
  pass(stage + 1, stage - 1, 2 * layer_forward_ns);
  call(plan.data > 1, OpKind::reduce_scatter, Axis::data, parameter_count / plan.data);
  call(true, OpKind::all_reduce, Axis::world, 1);  // The gradient's norm.
  work += optimiser_ns;
  call(plan.data > 1, OpKind::all_gather, Axis::data, parameter_count / plan.data);
  return program;
}

Groups::Groups(const JobPlan& plan) : seats(plan.ranks()) {
  const std::uint32_t stage_size = plan.tensor * plan.data;
  std::map<std::string, std::uint32_t> places;
  for (Rank rank = 0; rank < plan.ranks(); ++rank) {
    const std::array<std::string, axis_count> names = {
        "world", "tp" + std::to_string(rank / plan.tensor),
        "dp" + std::to_string(plan.stage_of(rank) * plan.tensor + rank % plan.tensor),
        "pp" + std::to_string(rank % stage_size)};
    for (std::size_t axis = 0; axis < axis_count; ++axis) {
      const auto [place, is_new] = places.try_emplace(names[axis], all.size());
      if (is_new) all.push_back({.name = names[axis]});
      std::vector<Rank>& members = all[place->second].members;
      seats[rank][axis] = {place->second, static_cast<Rank>(members.size())};
      members.push_back(rank);
    }
  }
}

}  // namespace hccl_diag::generator
