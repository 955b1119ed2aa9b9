// Include concurrentqueue only through this file.
#pragma once

#if defined(__SANITIZE_THREAD__)
#define HCCL_DIAG_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HCCL_DIAG_THREAD_SANITIZER
#endif
#endif

#ifdef HCCL_DIAG_THREAD_SANITIZER
// ThreadSanitizer ignores the fences that the queue pairs with relaxed accesses. Strengthening those accesses removes
// its false reports, and unlike a suppression hides no true one. The standard headers must not see the macro.
#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <thread>
#define memory_order_relaxed memory_order_seq_cst
#include <concurrentqueue.h>
#undef memory_order_relaxed
#else
#include <concurrentqueue.h>
#endif

namespace hccl_diag::runtime {

/// Every producer has a token. One without would get a queue per thread, which loses order and is never freed.
struct TokenOnlyTraits : moodycamel::ConcurrentQueueDefaultTraits {
  static constexpr std::size_t INITIAL_IMPLICIT_PRODUCER_HASH_SIZE = 0;
};

}  // namespace hccl_diag::runtime
