#pragma once

#include <vector>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

/// Whether a task moves data over Unified Bus. msprof's own figures leave these out.
bool is_ub_transfer(const Task& task);

/// Works out an op's times and traffic from its tasks as `msprof --analyze` does, but with transfers over Unified Bus.
/// Traffic and packets are added to the profile, and the op's links to `links`. Without tasks, only the start and the
/// elapsed time are known.
Op figures_from_tasks(const TimedOp& timed, Profile& profile, std::vector<Link>& links);

/// Fills the profile's ops and links from its timed ops.
void derive_all_figures(Profile& profile);

}  // namespace hccl_diag::ascend
