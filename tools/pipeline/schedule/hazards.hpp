#pragma once

#include <string>
#include <vector>

#include "pipeline/schedule/scheduler.hpp"

namespace hccl_diag::pipeline {

/// Two lines of the program that use the same elements from different pipes, at least one of them to write, with
/// nothing to order them. The schedule then rests on luck, and the kernel has a race.
struct Hazard {
  Index writer;  ///< The instructions of its first occurrence.
  Index other;
  bool other_writes;
  std::int64_t count = 0;  ///< A run of accesses by one pipe may count as one.
};

struct Hazards {
  std::vector<Hazard> found;  ///< In order of first occurrence.
  bool complete = true;       ///< False if so many slices overlap that the search would have taken quadratic time.
};

Hazards find_hazards(const Program& program, const Schedule& schedule);

/// A warning that names both lines.
std::string describe(const Program& program, const Hazard& hazard);

}  // namespace hccl_diag::pipeline
