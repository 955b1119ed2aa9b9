#pragma once

#include "formats/source/job_source.hpp"

namespace hccl_diag::collectives {

/// The profiles of Ascend's PyTorch and MindSpore profilers, and msprof's exports.
std::unique_ptr<JobSource> open_ascend_profiles(const InputFiles& files, const WarningSink& warn);

}  // namespace hccl_diag::collectives
