#pragma once

#include <sched.h>

namespace hccl_diag::cards {

/// The calling thread's cores.
cpu_set_t cores_of_this_thread();

/// Returns the cores of `free` that are not in `launcher`. If that would leave none, it returns `free`.
cpu_set_t cores_beside(const cpu_set_t& free, const cpu_set_t& launcher);

/// Keeps a thread of ours off the cores to which the job has bound its own. torch_npu may give the thread that launches
/// ops a single core, and a thread that is started from there inherits it.
class FreeCores {
 public:
  /// Begins with the cores that the process had when we were loaded.
  FreeCores();

  /// Moves the calling thread off the cores in `launcher`.
  void avoid(const cpu_set_t& launcher);

 private:
  cpu_set_t free_;
};

}  // namespace hccl_diag::cards
