// The test libprofapi.so. It is built once for each set of symbols that a profiler may offer.
#include <cstddef>
#include <cstdint>

#include "profiler.hpp"

using hccl_diag::replay::Envelope;
using hccl_diag::replay::Profiler;
using hccl_diag::replay::ProfilerCallback;

namespace {

Profiler* profiler = nullptr;

std::string_view bytes_at(const void* data, std::size_t length) {
  return data == nullptr ? std::string_view() : std::string_view(static_cast<const char*>(data), length);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void hccl_diag_replay_attach(Profiler* attached) { profiler = attached; }

#ifdef WITH_MSPROF
int32_t MsprofRegisterCallback(uint32_t module, ProfilerCallback* callback) {
  return profiler->register_callback(module, callback);
}
int32_t MsprofRegTypeInfo(uint16_t level, uint32_t type, const char* name) {
  return profiler->register_type(level, type, name);
}
int32_t MsprofReportApi(uint32_t aging, const void* record) {
  constexpr std::size_t api_bytes = 40;
  return profiler->report(__func__, Envelope::api, aging, bytes_at(record, api_bytes));
}
int32_t MsprofReportCompactInfo(uint32_t aging, const void* record, uint32_t length) {
  return profiler->report(__func__, Envelope::compact, aging, bytes_at(record, length));
}
int32_t MsprofReportAdditionalInfo(uint32_t aging, const void* record, uint32_t length) {
  return profiler->report(__func__, Envelope::additional, aging, bytes_at(record, length));
}
uint64_t MsprofStr2Id(const char* text, size_t length) { return profiler->string_id(bytes_at(text, length)); }
uint64_t MsprofSysCycleTime() { return profiler->now(); }
#endif

#ifdef WITH_MSPROF_BATCH
int32_t MsprofReportBatchAdditionalInfo(uint32_t aging, const void* records, uint32_t length) {
  return profiler->report(__func__, Envelope::batch, aging, bytes_at(records, length));
}
#endif

#ifdef WITH_ADPROF
int32_t AdprofReportAdditionalInfo(uint32_t aging, const void* record, uint32_t length) {
  return profiler->report(__func__, Envelope::additional, aging, bytes_at(record, length));
}
uint64_t AdprofGetHashId(const char* text, size_t length) { return profiler->string_id(bytes_at(text, length)); }
int32_t AdprofCheckFeatureIsOn(uint64_t feature) { return profiler->has_feature(feature) ? 1 : 0; }
#endif

#ifdef WITH_ADPROF_BATCH
int32_t AdprofReportBatchAdditionalInfo(uint32_t aging, const void* records, uint32_t length) {
  return profiler->report(__func__, Envelope::batch, aging, bytes_at(records, length));
}
#endif
}
#pragma GCC visibility pop
