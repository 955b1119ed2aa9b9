// The one way from files to the job model.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "formats/source/job_source.hpp"

namespace hccl_diag::collectives {

/// Recognises the format of the files by their content. Where they hold several formats, it warns and takes the one
/// that serves `depth` best. Throws `Error` if they hold none.
std::unique_ptr<JobSource> open_job(std::span<const std::filesystem::path> inputs, Depth depth,
                                    const WarningSink& warn);

/// Throws `Error` if no rank can be read.
Job load_job(const JobSource& source, const Selection& selection);
Job load_job(std::span<const std::filesystem::path> inputs, const Selection& selection, const WarningSink& warn);

}  // namespace hccl_diag::collectives
