// Launch-only data does not say what has finished, but it does say what cannot have: an op that some rank never
// launched, all that its other ranks queued behind it, the ops that those hold up on further ranks, and so on.
#pragma once

#include <vector>

#include "analysis/hang/roster.hpp"

namespace hccl_diag::collectives::hang {

/// For each of `Job::ranks`, the earliest launch-only call that cannot have finished, if it has one.
std::vector<RankCall> first_blocked_launches(const Roster& roster);

}  // namespace hccl_diag::collectives::hang
