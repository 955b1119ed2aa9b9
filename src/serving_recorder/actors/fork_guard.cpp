#include "serving_recorder/actors/fork_guard.hpp"

#include <atomic>

#include "actors/runtime/wait_limits.hpp"

namespace hccl_diag::serving_recorder {
namespace {

constinit std::atomic<int> guards_held = 0;
constinit std::atomic<int> forks_under_way = 0;

}  // namespace

// Each side raises its own count before it reads the other's, so at least one of them gives way.
ForkGuard::ForkGuard() {
  for (++guards_held; forks_under_way != 0; ++guards_held) {
    --guards_held;
    runtime::await_other_caller([] { return forks_under_way == 0; });
  }
}

ForkGuard::~ForkGuard() { --guards_held; }

void ForkGuard::before_fork() {
  ++forks_under_way;
  runtime::await_other_caller([] { return guards_held == 0; });
}

void ForkGuard::after_fork_in_parent() { --forks_under_way; }

void ForkGuard::after_fork_in_child() { guards_held = forks_under_way = 0; }

}  // namespace hccl_diag::serving_recorder
