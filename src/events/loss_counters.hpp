#pragma once

#include <atomic>
#include <cstdint>

#include "events/process.hpp"

namespace hccl_diag {

/// The running form of Loss. Any thread may add to it. It may lie in shared memory, so that it outlives a crash.
struct LossCounters {
  std::atomic<std::uint64_t> dropped_calls = 0;
  std::atomic<std::uint64_t> abandoned_messages = 0;
  std::atomic<std::uint64_t> refused_records = 0;
  std::atomic<std::uint64_t> uncached_records = 0;
  std::atomic<std::uint64_t> unwritten_events = 0;

  Loss read() const { return {dropped_calls, abandoned_messages, refused_records, uncached_records, unwritten_events}; }
};

}  // namespace hccl_diag
