#pragma once

namespace hccl_diag::serving_recorder {

/// Keeps `fork` waiting while one of our threads is inside SQLite, whose global locks the child would inherit taken.
/// Guards must not nest.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();

  /// For `pthread_atfork`. The first gives up after 2 s.
  static void before_fork();
  static void after_fork_in_parent();
  static void after_fork_in_child();
};

}  // namespace hccl_diag::serving_recorder
