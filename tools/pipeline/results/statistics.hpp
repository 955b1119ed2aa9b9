#pragma once

#include <string_view>
#include <vector>

#include "pipeline/schedule/scheduler.hpp"

namespace hccl_diag::pipeline {

/// Sums over transfers and computations. Flags are no work.
struct Work {
  std::int64_t count = 0;
  std::int64_t cycles = 0;
  std::int64_t bytes = 0;
  std::int64_t operations = 0;

  void add(const Instruction& instruction);
};

struct PipeStatistics {
  Index queue;
  Work work;
  std::int64_t stalled_cycles = 0;
  std::int64_t critical_cycles = 0;  ///< Its share of the critical path, flags included.
  std::int64_t completion_rank = 0;  ///< How much work on all pipes had ended before its first.
};

struct InstructionStatistics {
  std::string_view name;
  Work work;
};

/// A line of the program on the critical path.
struct CriticalLine {
  Index first;  ///< Its first instruction on the critical path.
  std::int64_t count = 0;
  std::int64_t cycles = 0;
};

struct Statistics {
  Statistics(const Program& program, const Schedule& schedule, const std::vector<Index>& critical_path);

  Work total;
  std::vector<PipeStatistics> pipes;                ///< Those in use, by core and then in the order that data flows.
  std::vector<InstructionStatistics> instructions;  ///< In order of first completion.
  std::vector<CriticalLine> critical_lines;         ///< Longest first.
};

/// The cores that results show: the declared ones, then the unnamed one if it is in use or the only one.
std::vector<Index> cores_in_results(const Program& program, const Schedule& schedule);

}  // namespace hccl_diag::pipeline
