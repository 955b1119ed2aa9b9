#pragma once

#include "tests/replay/scenario.hpp"

namespace hccl_diag::replay {

/// Runs the scenario and prints what an expected file holds. Library state is never reset, so call it once a process.
/// Without `settle`, a record is printed under the step during which it happens to arrive.
void play(const Scenario& scenario, bool settle);

}  // namespace hccl_diag::replay
