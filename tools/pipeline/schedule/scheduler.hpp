#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "pipeline/program/program.hpp"

namespace hccl_diag::pipeline {

/// When an instruction ran, and what had to end first.
struct Timing {
  /// In `awaited`, a transfer's one input leaves this place free for the instruction that tagged it.
  static constexpr std::size_t tagger = 1;

  std::int64_t start = 0;
  std::int64_t end = 0;   ///< 0 until it has started.
  Index previous = none;  ///< The instruction before it on its pipe.
  /// For each input, the instruction that made it valid; for a wait, its set.
  std::array<Index, 3> awaited = {none, none, none};
};

struct Schedule {
  std::vector<Timing> timings;             ///< By instruction.
  std::vector<std::vector<Index>> queues;  ///< The instructions of each queue, in order.
  std::vector<Index> by_end;               ///< Ties in program order.
  std::int64_t total_cycles = 0;

  const Timing& operator[](Index instruction) const { return timings[instruction]; }

  /// The cycle from which the instruction's pipe had nothing else to do.
  std::int64_t pipe_free_from(Index instruction) const {
    const Index previous = timings[instruction].previous;
    return previous == none ? 0 : timings[previous].end;
  }
};

/// Runs each queue in order from cycle 0. A queue's head starts once its inputs are valid (or a tensor they are
/// slices of is), its source has the expected tag, and its flag is set. Fails on unpaired flags and on deadlock.
Schedule schedule_program(const Program& program);

}  // namespace hccl_diag::pipeline
