// The control file, by which `hccl-diag ctl` tells the processes that write into a directory what to capture. It is
// one line, replaced as a whole:
//
//   hccl-diag-control VERSION ID LEVEL DURATION CHECKSUM
//
// Numbers are hexadecimal. The checksum is XXH3 of all before it. It holds no date, since hosts' clocks differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "events/process.hpp"

namespace hccl_diag::capture {

inline constexpr std::string_view control_file_name = "hccl-diag.control";
inline constexpr std::size_t max_control_size = 256;

struct Control {
  std::uint64_t id = 0;  ///< Random, so that a command can be given twice.
  CaptureLevel level = CaptureLevel::tasks;
  /// It counts from when a process reads the command. With 0 the level stays.
  std::uint64_t duration_ns = 0;

  bool operator==(const Control&) const = default;
};

/// "off", "ops" or "tasks".
std::string_view name_of(CaptureLevel level);
std::optional<CaptureLevel> level_named(std::string_view name);

std::string encode_control(const Control& control);
/// Empty unless `bytes` are exactly what `encode_control` gives.
std::optional<Control> parse_control(std::string_view bytes);

}  // namespace hccl_diag::capture
