#pragma once

#include <cstdint>
#include <optional>

#include "adapters/hccl/completion/watch.hpp"

namespace hccl_diag::completion {

/// The functions of Ascend's runtime that deal with events. Each returns 0 on success.
struct EventRuntime {
  std::int32_t (*create)(Event* event, std::uint32_t flags) = nullptr;
  std::int32_t (*record)(Event event, Stream stream) = nullptr;
  std::int32_t (*query)(Event event, std::uint32_t* is_complete) = nullptr;
  std::int32_t (*destroy)(Event event) = nullptr;

  // These may be null. A runtime without the last two cannot capture graphs.
  std::int32_t (*get_context)(Context* context) = nullptr;
  std::int32_t (*set_context)(Context context) = nullptr;
  std::int32_t (*capture_state)(Stream stream, std::uint32_t* state, void** model) = nullptr;
  std::int32_t (*exchange_capture_mode)(std::uint32_t* mode) = nullptr;

  /// Empty unless the job has loaded a runtime with the required functions.
  static std::optional<EventRuntime> find();

  /// An event recorded then would become part of the graph, and would not complete.
  bool is_capturing(Stream stream) const;
};

}  // namespace hccl_diag::completion
