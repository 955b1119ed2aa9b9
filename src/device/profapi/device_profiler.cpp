#include "device/profapi/device_profiler.hpp"

#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] int32_t MsprofRegisterCallback(uint32_t module, hccl_diag::profapi::CommandCallback* callback);
[[gnu::weak]] int32_t MsprofReportAdditionalInfo(uint32_t aging, const void* record, uint32_t size);
[[gnu::weak]] int32_t MsprofReportBatchAdditionalInfo(uint32_t aging, const void* records, uint32_t size);
[[gnu::weak]] uint64_t MsprofStr2Id(const char* text, size_t size);
[[gnu::weak]] int32_t AdprofReportAdditionalInfo(uint32_t aging, const void* record, uint32_t size);
[[gnu::weak]] int32_t AdprofReportBatchAdditionalInfo(uint32_t aging, const void* records, uint32_t size);
[[gnu::weak]] uint64_t AdprofGetHashId(const char* text, size_t size);
[[gnu::weak]] int32_t AdprofCheckFeatureIsOn(uint64_t feature);
}
#pragma GCC visibility pop

namespace hccl_diag::profapi {

DeviceProfiler linked_device_profiler() {
  const DeviceProfiler msprof{.report = MsprofReportAdditionalInfo,
                              .report_batch = MsprofReportBatchAdditionalInfo,
                              .string_id = MsprofStr2Id,
                              .register_callback = MsprofRegisterCallback};
  const DeviceProfiler adprof{.report = AdprofReportAdditionalInfo,
                              .report_batch = AdprofReportBatchAdditionalInfo,
                              .string_id = AdprofGetHashId,
                              .is_feature_on = AdprofCheckFeatureIsOn};
  return msprof.report_batch == nullptr && adprof.is_usable() ? adprof : msprof;
}

}  // namespace hccl_diag::profapi
