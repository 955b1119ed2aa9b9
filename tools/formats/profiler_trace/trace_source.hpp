#pragma once

#include "formats/source/job_source.hpp"

namespace hccl_diag::collectives {

/// The traces that PyTorch's own profiler writes, one for each rank, plain or gzipped.
std::unique_ptr<JobSource> open_profiler_traces(const InputFiles& files, const WarningSink& warn);

}  // namespace hccl_diag::collectives
