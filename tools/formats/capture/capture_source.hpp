#pragma once

#include "formats/source/job_source.hpp"

namespace hccl_diag::collectives {

/// The `SourceOpener` of our own captures. It takes in the crash rings that their processes have on this host.
std::unique_ptr<JobSource> open_captures(const InputFiles& files, const WarningSink& warn);

}  // namespace hccl_diag::collectives
