// The calls that a generated job makes: a pipeline that runs all microbatches forward and then backward, with an
// AllReduce in the tensor group after each layer, and a sharded optimiser step in the data group.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "bench/jobs/job_plan.hpp"
#include "events/op.hpp"

namespace hccl_diag::generator {

enum class Axis : std::uint8_t { world, tensor, data, pipeline };
inline constexpr std::size_t axis_count = 4;

inline constexpr Time layer_forward_ns = 2'000'000;
inline constexpr DataType element_type = DataType::bfp16;

struct Instruction {
  Time work = 0;  ///< Nanoseconds of computing before the call.
  OpKind kind = OpKind::unknown;
  Axis axis = Axis::world;
  std::uint64_t count = 0;
  Rank peer = no_rank;  ///< A stage.
};

/// One training step of a rank in `stage`. Groups of one rank get no calls.
std::vector<Instruction> step_program(const JobPlan& plan, std::uint32_t stage);

struct Group {
  std::string name;
  std::vector<Rank> members;
};

/// A rank's place in one of its groups.
struct Seat {
  std::uint32_t group = 0;
  Rank rank = 0;
};

struct Groups {
  explicit Groups(const JobPlan& plan);

  const Seat& seat(Rank rank, Axis axis) const { return seats[rank][static_cast<std::size_t>(axis)]; }
  const Group& of(Rank rank, Axis axis) const { return all[seat(rank, axis).group]; }

  std::vector<Group> all;
  std::vector<std::array<Seat, axis_count>> seats;  ///< By rank and axis.
};

}  // namespace hccl_diag::generator
