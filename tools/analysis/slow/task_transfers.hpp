#pragma once

#include "formats/source/job_source.hpp"

namespace hccl_diag::collectives {

/// Where a library reported the tasks of completed ops, gives the job their `transfers`, by which a slow link in a
/// ring can be named. Tasks far outnumber calls, so they are read from `source` a few ranks at a time, and only if the
/// first rank has any. `selection` is the one by which the job was loaded.
void add_task_transfers(Job& job, const JobSource& source, const Selection& selection);

}  // namespace hccl_diag::collectives
