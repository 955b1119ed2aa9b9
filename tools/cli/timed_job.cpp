#include "cli/timed_job.hpp"

#include <atomic>

#include "analysis/slow/task_transfers.hpp"

namespace hccl_diag::cli {

collectives::Job load_timed_job(const JobOptions& options) {
  return load_with_warnings([&](const WarningSink& warn) {
    std::atomic<bool> is_first_reading = true;
    const WarningSink warn_once = [&](std::string_view problem) {
      if (is_first_reading) warn(problem);
    };
    const auto source = collectives::open_job(options.inputs, options.selection.depth, warn_once);
    collectives::Job job = load_job(*source, options);
    is_first_reading = false;
    add_task_transfers(job, *source);
    return job;
  });
}

}  // namespace hccl_diag::cli
