#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

#include "backends/profapi/record_block.hpp"
#include "events/comm.hpp"
#include "events/counters.hpp"
#include "events/event.hpp"
#include "events/switches.hpp"

namespace hccl_diag {

/// A stretch of one communicator's life. Its stretches arrive in order; different communicators have no order.
struct Delivery {
  std::shared_ptr<const CommInfo> comm;
  bool opened = false;
  bool closed = false;
  std::uint64_t dropped_calls = 0;  ///< The communicator's total so far.
  std::span<const Event> events;    ///< All that happened, as far as the capture level takes it.
  /// What msprof's switches and rules let through, with a block for each epoch. The profapi backend may take them.
  std::span<profapi::RecordBlock> records;
};

/// A destination. Only the reporter calls it, so it needs no lock. It counts what it loses.
class Backend {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  virtual ~Backend() = default;

  virtual void deliver(const Delivery& delivery) = 0;
  virtual void deliver_samples(const Samples&) {}
  virtual void start_profiling(const ProfilerStart&) {}

  /// A caller waits in a flush: hold nothing back.
  virtual void flush() {}

  /// Called after deliveries, and at the time that it last returned.
  virtual TimePoint tick(TimePoint /*now*/) { return TimePoint::max(); }

  /// The process exits, and nothing else will be called.
  virtual void finish(const Exit&) {}
};

}  // namespace hccl_diag
