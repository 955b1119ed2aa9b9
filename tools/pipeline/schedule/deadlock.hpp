#pragma once

#include <span>
#include <string>

#include "pipeline/schedule/scheduler.hpp"

namespace hccl_diag::pipeline {

/// Why the head of a queue cannot start.
struct Blockage {
  enum class Need : std::uint8_t { flag, data, tag };

  Index instruction;
  Need need;
  std::size_t input = 0;
  std::int64_t present_tag = no_tag;
};

/// Indented lines that say what each blocked pipe awaits and who could provide it, causes before their victims, and
/// then each cycle of pipes. `partial` is the schedule as far as it got.
std::string explain_deadlock(const Program& program, const Schedule& partial, std::span<const Blockage> blockages);

}  // namespace hccl_diag::pipeline
