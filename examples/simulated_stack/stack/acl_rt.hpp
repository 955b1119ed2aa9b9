// The calls of the stand-in libacl_rt.so. Each returns 0 on success. Timeouts are in milliseconds, and -1 is none.
#pragma once

#include <cstddef>

#include "stack/card.hpp"

namespace simulated {

struct Event;

constexpr std::uint32_t sync_flag = 0x1;
constexpr std::uint32_t progress_flag = 0x2;
constexpr std::uint32_t timeline_flag = 0x8;

#pragma GCC visibility push(default)
extern "C" {
int aclInit(const char* config);
int aclFinalize();
int aclrtSetDevice(int device);
int aclrtGetDevice(int* device);
int aclrtResetDevice(int device);
int aclrtDeviceTaskAbort(int device, std::uint32_t timeout);
int aclrtGetCurrentContext(void** context);
int aclrtSetCurrentContext(void* context);
const char* aclrtGetSocName();

int aclrtCreateStream(Stream** stream);
int aclrtStreamGetId(const Stream* stream, int* id);
int aclrtStreamWaitEvent(Stream* stream, Event* event);

int aclrtCreateEventWithFlag(Event** event, std::uint32_t flags);
int aclrtCreateEventExWithFlag(Event** event, std::uint32_t flags);
int aclrtDestroyEvent(Event* event);
int aclrtRecordEvent(Event* event, Stream* stream);
int aclrtQueryEventStatus(Event* event, int* is_complete);
int aclrtEventGetTimestamp(Event* event, std::uint64_t* microseconds);
int aclrtEventElapsedTime(float* milliseconds, Event* start, Event* end);

int aclrtSynchronizeStream(Stream* stream);
int aclrtSynchronizeStreamWithTimeout(Stream* stream, int timeout);
int aclrtSynchronizeEvent(Event* event);
int aclrtSynchronizeEventWithTimeout(Event* event, int timeout);
int aclrtSynchronizeDevice();
int aclrtSynchronizeDeviceWithTimeout(int timeout);
/// Waits for all of the card's streams, and then copies.
int aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t size, int kind);

int aclmdlRICaptureBegin(Stream* stream, int mode);
int aclmdlRICaptureGetInfo(Stream* stream, int* status, Graph** graph);
int aclmdlRICaptureEnd(Stream* stream, Graph** graph);
int aclmdlRICaptureThreadExchangeMode(int* mode);
int aclmdlRIExecuteAsync(Graph* graph, Stream* stream);
int aclmdlRIDestroy(Graph* graph);
}
#pragma GCC visibility pop

}  // namespace simulated
