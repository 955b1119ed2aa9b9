#pragma once

#include <cstdint>
#include <optional>

namespace hccl_diag::cards {

using Context = void*;
using CardEvent = void*;
using Stream = void*;
using Graph = void*;

/// The functions of Ascend's runtime that deal with events. Each returns 0 on success, and is null if it is missing.
struct EventRuntime {
  std::int32_t (*create)(CardEvent* event, std::uint32_t flags) = nullptr;
  std::int32_t (*record)(CardEvent event, Stream stream) = nullptr;
  std::int32_t (*query)(CardEvent event, std::uint32_t* is_complete) = nullptr;
  std::int32_t (*destroy)(CardEvent event) = nullptr;

  std::int32_t (*timestamp)(CardEvent event, std::uint64_t* microseconds) = nullptr;
  std::int32_t (*elapsed)(float* milliseconds, CardEvent start, CardEvent end) = nullptr;
  std::int32_t (*get_device)(std::int32_t* device) = nullptr;
  std::int32_t (*get_context)(Context* context) = nullptr;
  std::int32_t (*set_context)(Context context) = nullptr;
  std::int32_t (*capture_state)(Stream stream, std::uint32_t* state, Graph* graph) = nullptr;
  std::int32_t (*exchange_capture_mode)(std::uint32_t* mode) = nullptr;

  /// Takes each from whichever loaded library has it. `find(name)` gives its address, or null.
  static EventRuntime bind(void* (*find)(const char* name));

  bool has_events() const { return create != nullptr && record != nullptr && query != nullptr && destroy != nullptr; }

  /// The flags of our events. They lack the sync flag, which draws on the card's pool and can make a recording block.
  std::uint32_t event_flags() const;

  /// The graph that the stream is being captured into. What is launched then does not run, events included.
  std::optional<Graph> capture_of(Stream stream) const;
};

}  // namespace hccl_diag::cards
