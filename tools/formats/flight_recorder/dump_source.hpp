#pragma once

#include "formats/source/job_source.hpp"

namespace hccl_diag::collectives {

/// The `SourceOpener` of the flight-recorder dumps of PyTorch and torch_npu. A dump does not hold its rank, so that is
/// a number in the name of its file or folder.
std::unique_ptr<JobSource> open_flight_recorder_dumps(const InputFiles& files, const WarningSink& warn);

}  // namespace hccl_diag::collectives
