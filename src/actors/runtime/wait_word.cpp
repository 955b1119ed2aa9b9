#include "actors/runtime/wait_word.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace hccl_diag::runtime {

void WaitWord::wait(std::uint32_t seen, Duration limit) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(limit);
  const timespec timeout{seconds.count(), std::chrono::nanoseconds(limit - seconds).count()};
  const int jobs_errno = errno;
  ++waiters_;
  ::syscall(SYS_futex, &value_, FUTEX_WAIT_PRIVATE, seen, &timeout);
  --waiters_;
  errno = jobs_errno;
}

void WaitWord::notify() {
  ++value_;
  if (waiters_ != 0) ::syscall(SYS_futex, &value_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace hccl_diag::runtime
