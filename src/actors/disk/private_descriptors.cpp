#include "actors/disk/private_descriptors.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace hccl_diag::actors {

// These are raw system calls for the same reason that the number is reserved. Old headers lack the first two constants.
void use_private_descriptors([[maybe_unused]] int reserved) {
// A sanitizer could not print its report from such a thread.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
  constexpr long close_range_call = 436;
  constexpr unsigned unshare_first = 1U << 1;
  if (reserved < 0 || ::syscall(close_range_call, 0U, ~0U, unshare_first) != 0) return;
  for (int number = 0; number < reserved; ++number) ::syscall(SYS_openat, AT_FDCWD, "/", O_PATH);
#endif
}

}  // namespace hccl_diag::actors
