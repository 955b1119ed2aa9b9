#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/profapi/wire/envelopes.hpp"

namespace hccl_diag::profapi {

/// One family of the functions that the card's profiler offers. Any of them may be missing.
struct DeviceProfiler {
  using Report = std::int32_t(std::uint32_t aging, const void* records, std::uint32_t size);

  Report* report = nullptr;
  Report* report_batch = nullptr;
  StringId (*string_id)(const char* text, std::size_t size) = nullptr;
  std::int32_t (*register_callback)(std::uint32_t module, CommandCallback* callback) = nullptr;
  std::int32_t (*is_feature_on)(std::uint64_t feature) = nullptr;

  bool is_usable() const { return report != nullptr && string_id != nullptr; }
};

/// Of the weak symbols that resolved: Msprof's if its batch function did, else Adprof's, else Msprof's without batches.
DeviceProfiler linked_device_profiler();

}  // namespace hccl_diag::profapi
