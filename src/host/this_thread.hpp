#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "events/ids.hpp"

namespace hccl_diag::api {

/// Our only thread-local state on the caller's path. It has no constructor, and uses the default TLS model: the faster
/// initial-exec draws on a small space shared by the whole process, and can make the job's dlopen fail.
struct ThisThread {
  ThreadId id;
  std::uint32_t device;  ///< The device of the communicator that the thread created last.
};
inline constinit thread_local ThisThread this_thread{};

inline ThreadId this_thread_id() {
  ThreadId& id = this_thread.id;
  if (id == 0) [[unlikely]] {
    id = static_cast<ThreadId>(::syscall(SYS_gettid));
  }
  return id;
}

}  // namespace hccl_diag::api
