// The stand-in runtime. A stream finishes each task at once, until it stalls. It aborts on what a real one would
// refuse.
#include "stack.hpp"

namespace {

struct Event {
  void* context = nullptr;
  const StandInStream* stream = nullptr;
  u32 after_tasks = 0;
};

thread_local int thread_device = 0;
thread_local const StandInStream* last_stream = nullptr;
std::atomic<u32> events_made = 0;
std::atomic<u32> events_alive = 0;
std::atomic<u32> events_recorded = 0;

/// After its destructors, as at the end of a real job, the runtime is gone.
struct Lifetime {
  ~Lifetime() { is_over = true; }
  static inline std::atomic<bool> is_over = false;
} lifetime;

void* context_of_thread() { return reinterpret_cast<void*>(static_cast<std::uintptr_t>(thread_device) + 1); }

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "stand-in runtime: %s\n", what);
  std::abort();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int aclrtSetDevice(int device) {
  thread_device = device;
  return 0;
}

int aclrtGetDevice(int* device) {
  *device = thread_device;
  return 0;
}

int aclrtGetCurrentContext(void** context) {
  *context = context_of_thread();
  return 0;
}

int aclrtSetCurrentContext(void* context) {
  return aclrtSetDevice(static_cast<int>(reinterpret_cast<std::uintptr_t>(context) - 1));
}

int rtGetTaskIdAndStreamID(u32* task, u32* stream) {
  if (last_stream == nullptr) return 1;
  *task = last_stream->issued;
  *stream = last_stream->id;
  return 0;
}

int aclmdlRICaptureGetInfo(const StandInStream* stream, u32* state, void** /*model*/) {
  *state = stream->is_capturing ? 1 : 0;
  return 0;
}

int aclrtCreateEventExWithFlag(Event** event, u32 /*flags*/) {
  *event = new Event{context_of_thread()};
  ++events_made;
  ++events_alive;
  return 0;
}

int aclrtRecordEvent(Event* event, const StandInStream* stream) {
  require(!stream->is_capturing, "an event was recorded into a graph");
  require(event->context == context_of_thread(), "an event was recorded in another context");
  event->stream = stream;
  event->after_tasks = stream->issued;
  ++events_recorded;
  return 0;
}

int aclrtQueryEventStatus(const Event* event, u32* is_complete) {
  require(!Lifetime::is_over, "an event was queried after the runtime's end");
  require(event->context == context_of_thread(), "an event was queried in another context");
  *is_complete = event->after_tasks < event->stream->stalls_at ? 1 : 0;
  return 0;
}

int aclrtDestroyEvent(Event* event) {
  delete event;
  --events_alive;
  return 0;
}

void stand_in_issue_task(StandInStream* stream) {
  ++stream->issued;
  last_stream = stream;
}

void stand_in_print_event_counts() {
  std::printf("events made %u alive %u recorded %u\n", events_made.load(), events_alive.load(), events_recorded.load());
}
}
#pragma GCC visibility pop
