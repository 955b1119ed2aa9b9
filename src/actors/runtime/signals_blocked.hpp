#pragma once

#include <pthread.h>

#include <csignal>

namespace hccl_diag::runtime {

/// Hold one while starting a thread. It inherits the mask, which leaves no moment in which it could take a signal.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  const sigset_t& mask_before() const { return before_; }

 private:
  sigset_t before_{};
};

}  // namespace hccl_diag::runtime
