// The state of a scheduler over time: its queues and its KV cache.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// Returns each request's finished waits, indexed by its id. Time in any queue but the running one is a wait.
std::vector<std::vector<Interval>> find_waits(const Recording& recording);

struct QueueLength {
  const Event* event = nullptr;
  std::string queue;  ///< In upper case.
  double length = 0;
};

/// Every known length of a scheduler's queues, in start order, in whichever way the framework recorded them.
std::vector<QueueLength> find_queue_lengths(const Recording& recording);

/// The state of a KV cache after an event, in blocks. What the event does not tell is left empty.
struct KvState {
  std::optional<double> total;
  std::optional<double> used;
  std::optional<double> free;
  std::optional<double> allocated;
  std::optional<double> freed;
  std::optional<double> usage;  ///< From 0 to 1.
};

KvState kv_state_of(const Event& event);

struct KvChange {
  const Event* event = nullptr;
  KvState state;
};

struct KvHistory {
  /// MindIE records the free blocks after each request's allocation, vLLM the whole state after each batch.
  bool per_request = false;
  std::vector<KvChange> changes;  ///< In start order.
};

KvHistory find_kv_history(const Recording& recording);

}  // namespace hccl_diag::serving
