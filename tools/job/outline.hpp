// A job without its calls. It says what the data covers, and is all that is kept of a window once that is analysed.
#pragma once

#include "job/job.hpp"

namespace hccl_diag::collectives {

Job outline_of(Job job);

/// Adds the outline of the next window of the same job.
void merge_outlines(Job& outline, Job later);

}  // namespace hccl_diag::collectives
