#pragma once

#include <string>
#include <vector>

#include "pipeline/schedule/scheduler.hpp"

namespace hccl_diag::pipeline {

/// A chain of instructions from cycle 0 to the end, each starting as the one before it ends and because of it.
std::vector<Index> critical_path(const Schedule& schedule);

/// The time that one line of the program stood at the head of its pipe, waiting for one other line.
struct Stall {
  Index queue;
  std::string awaited;  ///< "flag MTE2>V id 0", "the UB tensor of kernel.py:7" or "tag 3 on ..."
  Index waiter;         ///< The first instruction that waited so.
  Index provider;       ///< The instruction that released `waiter`.
  std::int64_t count = 0;
  std::int64_t cycles = 0;
};

/// Every idle cycle of a pipe before its last instruction, charged to whatever came last. Longest first.
std::vector<Stall> find_stalls(const Program& program, const Schedule& schedule);

}  // namespace hccl_diag::pipeline
