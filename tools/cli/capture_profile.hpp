#pragma once

#include "cli/job_options.hpp"
#include "metrics/tree/line_profile.hpp"

namespace hccl_diag::cli {

/// Calls, bytes, time, wait and transfer by the line of the application that made each call, summed over the selected
/// ranks. It joins two tool families, which is why it is here.
metrics::LineProfile capture_profile(const JobOptions& options);

}  // namespace hccl_diag::cli
