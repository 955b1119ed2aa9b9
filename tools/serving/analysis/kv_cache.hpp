#pragma once

#include <optional>
#include <vector>

#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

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
