#include "actors/cards/event_runtime.hpp"

namespace hccl_diag::cards {

EventRuntime EventRuntime::bind(void* (*find)(const char* name)) {
  const auto set = [&]<class Function>(Function*& function, const char* name) {
    if (function == nullptr) function = reinterpret_cast<Function*>(find(name));
  };
  EventRuntime runtime;
  set(runtime.create, "aclrtCreateEventExWithFlag");
  set(runtime.create, "aclrtCreateEventWithFlag");
  set(runtime.record, "aclrtRecordEvent");
  set(runtime.query, "aclrtQueryEventStatus");
  set(runtime.destroy, "aclrtDestroyEvent");
  set(runtime.timestamp, "aclrtEventGetTimestamp");
  set(runtime.elapsed, "aclrtEventElapsedTime");
  set(runtime.get_device, "aclrtGetDevice");
  set(runtime.get_context, "aclrtGetCurrentContext");
  set(runtime.set_context, "aclrtSetCurrentContext");
  set(runtime.capture_state, "aclmdlRICaptureGetInfo");
  set(runtime.exchange_capture_mode, "aclmdlRICaptureThreadExchangeMode");
  return runtime;
}

std::uint32_t EventRuntime::event_flags() const {
  constexpr std::uint32_t stream_progress = 0x2;
  constexpr std::uint32_t time_line = 0x8;
  return timestamp != nullptr || elapsed != nullptr ? stream_progress | time_line : stream_progress;
}

std::optional<Graph> EventRuntime::capture_of(Stream stream) const {
  std::uint32_t state = 0;
  Graph graph = nullptr;
  if (capture_state == nullptr || capture_state(stream, &state, &graph) != 0 || state == 0) return std::nullopt;
  return graph;
}

}  // namespace hccl_diag::cards
