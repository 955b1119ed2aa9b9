#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "backends/profapi/wire/envelopes.hpp"

namespace hccl_diag::profapi {

inline constexpr const char* library_name = "libprofapi.so";

/// libprofapi's functions. Those that return a status return 0 on success.
struct Library {
  std::int32_t (*register_callback)(std::uint32_t module, CommandCallback* callback) = nullptr;
  std::int32_t (*register_type)(std::uint16_t level, std::uint32_t type, const char* name) = nullptr;
  std::int32_t (*report_api)(Aging aging, const ApiRecord* record) = nullptr;
  std::int32_t (*report_compact)(Aging aging, const void* record, std::uint32_t size) = nullptr;
  std::int32_t (*report_additional)(Aging aging, const void* record, std::uint32_t size) = nullptr;
  StringId (*string_id)(const char* text, std::size_t size) = nullptr;
  std::uint64_t (*clock)() = nullptr;

  /// Empty, with the reason in `problem`, if the library or one of these functions is missing.
  static std::optional<Library> load(std::string& problem);
};

}  // namespace hccl_diag::profapi
