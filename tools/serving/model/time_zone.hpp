#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag::serving {

/// A moment as "2026-01-01 10:00:03:019098". MindStudio Insight expects the colon before the fraction.
struct DateTime {
  std::array<char, 26> characters;

  std::string_view to_microseconds() const { return {characters.data(), 26}; }
  std::string_view to_milliseconds() const { return {characters.data(), 23}; }
  std::string_view to_seconds() const { return {characters.data(), 19}; }
  std::string_view time_of_day() const { return {characters.data() + 11, 8}; }
};

class TimeZone {
 public:
  static constexpr std::string_view default_name = "UTC+8";

  /// Accepts "UTC", an offset east of it ("UTC+8", "-03:30", "+0545"), "local", or a name such as "Europe/Berlin".
  /// A name becomes the process's zone, so call this before starting threads. Throws `Error` on anything else.
  explicit TimeZone(std::string_view name = default_name);

  const std::string& name() const { return name_; }

  /// Returns the local date and time, rounded down to a whole microsecond.
  DateTime at(double microseconds_since_epoch) const;

 private:
  std::string name_;
  std::optional<std::int64_t> fixed_offset_seconds_;  ///< Without it, the process's zone applies.
};

}  // namespace hccl_diag::serving
