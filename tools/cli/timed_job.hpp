#pragma once

#include "cli/job_options.hpp"

namespace hccl_diag::cli {

/// Like `load_job`, with all that the input tells of single links.
collectives::Job load_timed_job(const JobOptions& options);

}  // namespace hccl_diag::cli
