#pragma once

#include <map>

#include "formats/flight_recorder/dump.hpp"
#include "formats/source/selection.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// One dump fills in what another lacks, so this takes all of them whatever the selection.
Job job_of_dumps(std::map<Rank, SourcedDump> dumps, const Selection& selection);

}  // namespace hccl_diag::collectives
