#pragma once

#include "formats/source/job_source.hpp"

namespace hccl_diag::collectives {

/// CANN's logs, console output and torch_npu's status files. A `SourceOpener`.
std::unique_ptr<JobSource> open_logs(const InputFiles& files, const WarningSink& warn);

/// `source`, with the reports of any logs among `files` that are of the same job.
std::unique_ptr<JobSource> with_logs(std::unique_ptr<JobSource> source, const InputFiles& files,
                                     const WarningSink& warn);

}  // namespace hccl_diag::collectives
