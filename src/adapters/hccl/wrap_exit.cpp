// `_exit` runs no exit handlers, and Python's multiprocessing ends every forked worker with it. So we wrap it, to write
// what such a rank has recorded last. It may be called from a signal handler, so nothing here allocates or locks.
#include <hccl_diag/api.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "adapters/hccl/follower.hpp"
#include "support/loaded_library.hpp"

namespace hccl_diag::wrapper {
namespace {

/// The process whose memory this is. A child of `vfork` shares the memory, and must not end its parent's capture.
pid_t owner_of_memory = 0;
void (*next_exit)(int) = nullptr;

[[gnu::constructor]] void prepare_exit() {
  owner_of_memory = ::getpid();
  ::pthread_atfork(nullptr, nullptr, [] { owner_of_memory = ::getpid(); });
  LoadedLibrary::next().bind(next_exit, "_exit");
}

[[noreturn]] void end_capture_and_process(int status) {
  if (::getpid() == owner_of_memory) {
    // `_exit` is no cancellation point, but the calls that we make here are.
    ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    if (status == 0) Follower::stop();
    hccl_diag_before_exit(status);
  }
  if (next_exit != nullptr) next_exit(status);
  // Only another library's constructor that runs before ours gets here.
  for (;;) ::syscall(SYS_exit_group, status);
}

}  // namespace
}  // namespace hccl_diag::wrapper

extern "C" [[gnu::visibility("default")]] void _exit(int status) {
  hccl_diag::wrapper::end_capture_and_process(status);
}

extern "C" [[gnu::visibility("default")]] void _Exit(int status) noexcept {
  hccl_diag::wrapper::end_capture_and_process(status);
}
