#pragma once

#include <map>

#include "collectives/model/job.hpp"
#include "collectives/readers/flight_recorder/dump.hpp"
#include "collectives/readers/source/selection.hpp"

namespace hccl_diag::collectives {

/// One dump fills in what another lacks, so this takes all of them whatever the selection.
Job job_of_dumps(const std::map<Rank, SourcedDump>& dumps, const Selection& selection);

}  // namespace hccl_diag::collectives
