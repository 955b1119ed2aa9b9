#include "stack/acl_rt.hpp"

#include <cstring>
#include <optional>
#include <utility>

namespace simulated {

struct Event {
  std::uint32_t flags = 0;
  bool is_ex = false;
  std::optional<Mark> mark;
  Graph* capture = nullptr;  ///< Set if it was last recorded into a graph.
};

namespace {

constexpr int invalid_parameter = 107000;
constexpr int no_context = 107002;
constexpr int wrong_context = 107003;
constexpr int wait_timed_out = 107019;
constexpr int tasks_aborted = 107022;
constexpr int event_in_capture = 107028;

thread_local bool has_context = false;
std::atomic<bool> is_reset = false;

Card& card() {
  require(!is_reset, "the runtime was called after aclrtResetDevice or aclFinalize");
  return Card::get();
}

int card_status() { return card().is_aborting ? tasks_aborted : card().failure(); }

int wait_for(const std::vector<Mark>& marks, int timeout) {
  const Nanos deadline = timeout < 0 ? never : now() + Nanos{timeout} * 1'000'000;
  for (const Mark& mark : marks) {
    if (!card().wait(mark, deadline)) return card_status() != 0 ? card_status() : wait_timed_out;
  }
  return card_status();
}

int read_time(const Event& event, Nanos& time) {
  if (const int status = card_status()) return status;
  if ((event.flags & timeline_flag) == 0 || !event.mark) return invalid_parameter;
  const Nanos reached = card().reached_at(*event.mark);
  if (reached == never) return invalid_parameter;
  time = card().on_own_clock(reached);
  return 0;
}

}  // namespace

int aclInit(const char* /*config*/) { return 0; }

int aclFinalize() {
  is_reset = true;
  return 0;
}

int aclrtSetDevice(int device) {
  if (static_cast<std::uint32_t>(device) >= Cluster::max_cards) return invalid_parameter;
  is_reset = false;
  card().device = device;
  has_context = true;
  return 0;
}

int aclrtGetDevice(int* device) {
  *device = static_cast<int>(Card::get().device);
  return has_context ? 0 : no_context;
}

int aclrtResetDevice(int /*device*/) { return aclFinalize(); }

int aclrtDeviceTaskAbort(int /*device*/, std::uint32_t /*timeout*/) {
  card().abort_tasks();
  return 0;
}

int aclrtGetCurrentContext(void** context) {
  *context = has_context ? &Card::get() : nullptr;
  return has_context ? 0 : no_context;
}

int aclrtSetCurrentContext(void* context) {
  if (context != &card()) return no_context;
  has_context = true;
  return 0;
}

const char* aclrtGetSocName() { return "Ascend910B1"; }

int aclrtCreateStream(Stream** stream) {
  *stream = card().add_stream();
  return 0;
}

int aclrtStreamGetId(const Stream* stream, int* id) {
  *id = static_cast<int>(stream->queue);
  return 0;
}

int aclrtStreamWaitEvent(Stream* stream, Event* event) {
  if (event->capture != nullptr) {
    stream->capture = event->capture;
  } else if (event->mark) {
    card().launch_wait(*stream, *event->mark);
  }
  return card_status();
}

int aclrtCreateEventWithFlag(Event** event, std::uint32_t flags) {
  if (!has_context) return no_context;
  *event = new Event{.flags = flags};
  return 0;
}

int aclrtCreateEventExWithFlag(Event** event, std::uint32_t flags) {
  const int status = aclrtCreateEventWithFlag(event, flags);
  if (status == 0) (*event)->is_ex = true;
  return status;
}

int aclrtDestroyEvent(Event* event) {
  card();
  delete event;
  return 0;
}

int aclrtRecordEvent(Event* event, Stream* stream) {
  if (!has_context) return wrong_context;
  if (const int status = card_status()) return status;
  if (stream->capture != nullptr && event->is_ex && event->flags == progress_flag) return 0;
  event->capture = stream->capture;
  if (event->capture == nullptr) event->mark = card().launch_mark(*stream);
  return 0;
}

int aclrtQueryEventStatus(Event* event, int* is_complete) {
  if (const int status = card_status()) return status;
  if (event->capture != nullptr) return event_in_capture;
  *is_complete = event->mark ? card().reached_at(*event->mark) != never : event->is_ex;
  return 0;
}

int aclrtEventGetTimestamp(Event* event, std::uint64_t* microseconds) {
  Nanos time = 0;
  if (const int status = read_time(*event, time)) return status;
  *microseconds = time / 1000;
  return 0;
}

int aclrtEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  Nanos from = 0;
  Nanos to = 0;
  if (const int status = read_time(*start, from)) return status;
  if (const int status = read_time(*end, to)) return status;
  if (start->mark->ticket.queue != end->mark->ticket.queue) return invalid_parameter;
  *milliseconds = static_cast<float>(static_cast<double>(to - from) / 1e6);
  return 0;
}

int aclrtSynchronizeStream(Stream* stream) { return aclrtSynchronizeStreamWithTimeout(stream, -1); }

int aclrtSynchronizeStreamWithTimeout(Stream* stream, int timeout) {
  require(stream->capture == nullptr, "a stream was synchronised during its capture");
  return wait_for({card().launch_mark(*stream)}, timeout);
}

int aclrtSynchronizeEvent(Event* event) { return aclrtSynchronizeEventWithTimeout(event, -1); }

int aclrtSynchronizeEventWithTimeout(Event* event, int timeout) {
  if (event->capture != nullptr) return event_in_capture;
  return event->mark ? wait_for({*event->mark}, timeout) : 0;
}

int aclrtSynchronizeDevice() { return aclrtSynchronizeDeviceWithTimeout(-1); }

int aclrtSynchronizeDeviceWithTimeout(int timeout) {
  std::vector<Mark> marks;
  for (Stream* const stream : card().streams()) marks.push_back(card().launch_mark(*stream));
  return wait_for(marks, timeout);
}

int aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t size, int /*kind*/) {
  if (size > room) return invalid_parameter;
  const int status = aclrtSynchronizeDevice();
  if (status == 0) std::memcpy(to, from, size);
  return status;
}

int aclmdlRICaptureBegin(Stream* stream, int /*mode*/) {
  if (stream->capture != nullptr) return invalid_parameter;
  stream->capture = new Graph;
  return 0;
}

int aclmdlRICaptureGetInfo(Stream* stream, int* status, Graph** graph) {
  if (graph != nullptr) *graph = stream->capture;
  if (status != nullptr) *status = stream->capture != nullptr;
  return 0;
}

int aclmdlRICaptureEnd(Stream* stream, Graph** graph) {
  *graph = stream->capture;
  for (Stream* const other : card().streams()) {
    if (other->capture == *graph) other->capture = nullptr;
  }
  return *graph != nullptr ? 0 : invalid_parameter;
}

int aclmdlRICaptureThreadExchangeMode(int* mode) {
  thread_local int current = 0;
  std::swap(current, *mode);
  return 0;
}

int aclmdlRIExecuteAsync(Graph* graph, Stream* stream) {
  for (const Work& work : graph->work) card().submit(*stream, work);
  return card_status();
}

int aclmdlRIDestroy(Graph* graph) {
  delete graph;
  return 0;
}

}  // namespace simulated
