#pragma once

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <string>

#include "actors/runtime/wait_word.hpp"

namespace hccl_diag::runtime {

/// A thread that sleeps until the process ends, and is there for two ways of ending that we would otherwise hang.
///
/// - A signal handler may call `exit` on a thread that holds malloc's lock. So our work at exit is done here.
/// - After `pthread_exit` in `main`, the process ends with its last thread, which ours would put off for ever. So this
///   one calls `exit(0)` within a second of the job's last thread.
///
/// Each of our libraries that has threads has one of these, and they share no memory. So each says in its name how
/// many threads it answers for, as in "hccl-diag+2". The names of those others would not do: they call foreign code,
/// and a thread that it starts inherits the name.
///
/// It is never destroyed.
class ExitThread {
 public:
  using Work = void(void* context);

  /// `our_threads` are running besides this one, and never end. They raise `progress`, if given, as they work. Without
  /// a thread to be had, `run` works on its caller's.
  explicit ExitThread(std::size_t our_threads, const std::atomic<std::uint64_t>* progress = nullptr);

  /// Returns when the work is done, or when there has been no progress for a second longer than the work itself would
  /// wait. It allocates nothing. `context` must outlive the process, and calls must not overlap.
  void run(Work* work, void* context);

 private:
  void serve();
  std::uint64_t progress() const { return progress_ != nullptr ? progress_->load() : 0; }

  std::string name_;
  sigset_t jobs_mask_{};
  const std::atomic<std::uint64_t>* progress_;
  std::atomic<bool> is_serving_ = false;
  std::atomic<Work*> work_ = nullptr;  ///< Null again once it is done.
  void* context_ = nullptr;
  WaitWord news_;
};

}  // namespace hccl_diag::runtime
