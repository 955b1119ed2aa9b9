#include "io/output/human.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <initializer_list>

namespace hccl_diag {
namespace {

std::string with_unit(double value, double step, std::initializer_list<std::string_view> units) {
  if (!std::isfinite(value)) return "-";
  const std::string_view* unit = units.begin();
  for (; std::fabs(value) >= step - 0.5 && unit + 1 != units.end(); ++unit) value /= step;
  const double size = std::fabs(value);
  const int decimals = unit == units.begin() || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

std::string_view ordinal_suffix(std::int64_t number) {
  if (number % 100 / 10 == 1) return "th";
  return number % 10 == 1 ? "st" : number % 10 == 2 ? "nd" : number % 10 == 3 ? "rd" : "th";
}

/// How many of the sorted numbers from `first` on fold into one range.
std::size_t range_length(const std::vector<std::int64_t>& numbers, std::size_t first) {
  if (first + 1 == numbers.size()) return 1;
  const std::int64_t stride = numbers[first + 1] - numbers[first];
  std::size_t length = 2;
  while (first + length < numbers.size() && numbers[first + length] - numbers[first + length - 1] == stride) ++length;
  return stride == 1 || length >= 5 ? length : 1;
}

}  // namespace

std::string format_bytes(double bytes) { return with_unit(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"}); }

std::string format_duration(double nanoseconds) {
  if (!std::isfinite(nanoseconds) || std::fabs(nanoseconds) < 120e9) {
    return with_unit(nanoseconds, 1000, {"ns", "us", "ms", "s"});
  }
  const std::string_view sign = nanoseconds < 0 ? "-" : "";
  const long long seconds = std::llround(std::fabs(nanoseconds) / 1e9);
  if (seconds < 3600) return fmt::format("{}{} min {} s", sign, seconds / 60, seconds % 60);
  return fmt::format("{}{} h {} min", sign, seconds / 3600, seconds % 3600 / 60);
}

std::string format_date_time(std::uint64_t nanoseconds_since_1970) {
  const auto seconds = static_cast<std::time_t>(nanoseconds_since_1970 / 1'000'000'000);
  std::tm local{};
  localtime_r(&seconds, &local);
  char text[32];
  return {text, std::strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &local)};
}

std::string format_bandwidth(double bytes_per_second) {
  return with_unit(bytes_per_second, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}

std::string format_percent(double fraction) {
  return std::isfinite(fraction) ? fmt::format("{:.1f}%", fraction * 100) : "-";
}

std::string format_count(std::uint64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", format_count(count), plural);
  return fmt::format("{} {}{}", format_count(count), singular, count == 1 ? "" : "s");
}

std::string format_ranges(std::vector<std::int64_t> numbers, std::size_t max_ranges) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::string text;
  for (std::size_t first = 0, ranges = 0; first < numbers.size(); ++ranges) {
    if (ranges == max_ranges) return fmt::format("{} and {} more", text, format_count(numbers.size() - first));
    const std::size_t length = range_length(numbers, first);
    text += fmt::format("{}{}", ranges == 0 ? "" : ", ", numbers[first]);
    if (length > 1) {
      const std::int64_t stride = numbers[first + 1] - numbers[first];
      text += fmt::format("-{}", numbers[first + length - 1]);
      if (stride > 1) text += fmt::format(" (every {}{})", stride, ordinal_suffix(stride));
    }
    first += length;
  }
  return text;
}

}  // namespace hccl_diag
