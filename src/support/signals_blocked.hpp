#pragma once

#include <pthread.h>

#include <csignal>

namespace hccl_diag {

/// Blocks all signals on this thread while it exists. Those that arrive meanwhile are delivered afterwards. A thread
/// that is started meanwhile inherits the mask, so there is no moment in which it could take one of the job's signals.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  const sigset_t& mask_before() const { return before_; }

 private:
  sigset_t before_{};
};

}  // namespace hccl_diag
