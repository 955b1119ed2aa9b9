#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bench/jobs/program.hpp"

namespace hccl_diag::generator {

/// Times are true nanoseconds since the job began.
struct SimulatedCall {
  Time begin = 0;
  Time end = 0;  ///< 0 if it never ended.
  std::uint32_t instruction = 0;
  std::uint32_t step : 31 = 0;
  bool doubled : 1 = false;  ///< It has twice the instruction's count.
};

struct SimulatedRank {
  std::vector<SimulatedCall> calls;
  std::vector<Time> step_begins;
  std::optional<FaultKind> stopped_by;
  bool finished = false;
  Time last_activity = 0;
};

struct Simulation {
  JobPlan plan;
  Groups groups;
  std::vector<std::vector<Instruction>> programs;  ///< By stage.
  std::vector<SimulatedRank> ranks;
  Time duration = 0;  ///< Until the last activity of any rank.
  bool hung = false;
};

/// An op moves its data once all its ranks have entered it with the same arguments; a send waits for its receive.
Simulation simulate(const JobPlan& plan);

/// Nanoseconds in which the plan's link from one rank to another moves `bytes` during `step`, without noise.
double link_time(const JobPlan& plan, Rank from, Rank to, std::uint64_t bytes, std::uint32_t step);

/// The bytes that each rank sends to the next in a ring of `size` ranks.
std::uint64_t ring_bytes(const Instruction& instruction, std::size_t size);

}  // namespace hccl_diag::generator
