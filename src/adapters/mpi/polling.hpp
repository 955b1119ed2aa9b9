// A run of polls that find nothing is recorded as one wait. It ends when a poll succeeds, when the thread works or
// makes another MPI call, or when it has stopped polling.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "adapters/mpi/communicator.hpp"

namespace hccl_diag::mpi::polling {

/// An op that a thread polls for.
struct Polled {
  std::shared_ptr<Communicator> comm;
  HcclDiagToken token = 0;
  bool is_ours = false;  ///< We made this op to stand for the polls, so it ends when they do.
};

/// Whether this thread's last MPI call was a poll that failed.
inline thread_local bool has_failed_last = false;

/// Counts a failed poll for `target`, which is any number that tells the things apart that a thread polls for.
/// Returns true if the thread now waits and has not yet said for which ops: it then calls `wait_for`.
bool failed(std::uint64_t target) noexcept;
void wait_for(std::uint64_t target, std::vector<Polled> ops, HcclDiagOpMark mark);

/// Whether this thread's polls have become a wait.
bool is_waiting() noexcept;

/// Takes the op that stands for the polls of `target`, so that the caller can end it. Its `comm` is null if none does.
Polled take(std::uint64_t target) noexcept;

void end_run() noexcept;
/// Call at the start of any MPI call that is no poll, and after a poll that succeeded.
inline void stop() noexcept {
  if (has_failed_last) end_run();
}

}  // namespace hccl_diag::mpi::polling
