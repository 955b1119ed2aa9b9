#include "serving/model/time_zone.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "io/console.hpp"
#include "io/error.hpp"
#include "io/input/text.hpp"
#include "serving/model/event.hpp"

namespace hccl_diag::serving {
namespace {

std::optional<std::int64_t> parse_offset(std::string_view text) {
  const bool names_utc = equal_ignoring_case(text.substr(0, 3), "UTC") || equal_ignoring_case(text.substr(0, 3), "GMT");
  if (names_utc) text.remove_prefix(3);
  if (text.empty()) return names_utc ? std::optional<std::int64_t>(0) : std::nullopt;
  if (text.front() != '+' && text.front() != '-') return std::nullopt;

  std::string offset(text);
  // strptime needs two digits of hours.
  if (std::min(offset.find(':'), offset.size()) == 2) offset.insert(offset.begin() + 1, '0');
  std::tm fields{};
  const bool is_whole = strptime(offset.c_str(), "%z", &fields) == offset.c_str() + offset.size();
  return is_whole && std::abs(fields.tm_gmtoff) < 15L * 3600 ? std::optional(fields.tm_gmtoff) : std::nullopt;
}

bool is_installed_zone(const std::string& name) {
  const char* directory = std::getenv("TZDIR");
  std::error_code ignored;
  return name.find('.') == std::string::npos && !name.starts_with('/') &&
         is_regular_file(std::filesystem::path(directory != nullptr ? directory : "/usr/share/zoneinfo") / name,
                         ignored);
}

/// Each row of a table has several times, and fmt takes 18 times the instructions to write one.
void write_digits(char* first, int width, std::int64_t number) {
  for (int position = width - 1; position >= 0; --position, number /= 10) {
    first[position] = static_cast<char>('0' + number % 10);
  }
}

}  // namespace

TimeZone::TimeZone(std::string_view name) : name_(name), fixed_offset_seconds_(parse_offset(name)) {
  if (fixed_offset_seconds_) return;
  if (name_ != "local") {
    if (!is_installed_zone(name_)) {
      fail("\"{}\" is not a time zone; give an offset (UTC+8, -03:30), an installed zone (Europe/Berlin) or \"local\"",
           printable(name_));
    }
    setenv("TZ", name_.c_str(), 1);
  }
  tzset();
}

DateTime TimeZone::at(double microseconds_since_epoch) const {
  namespace chrono = std::chrono;
  constexpr double four_digit_years = 1e16;
  const chrono::sys_time<chrono::microseconds> utc{chrono::microseconds(
      saturated_integer(std::floor(std::clamp(microseconds_since_epoch, -four_digit_years, four_digit_years))))};
  std::tm zone_fields{};
  if (!fixed_offset_seconds_) {
    const std::time_t seconds = chrono::floor<chrono::seconds>(utc).time_since_epoch().count();
    localtime_r(&seconds, &zone_fields);
  }
  const auto local = utc + chrono::seconds(fixed_offset_seconds_.value_or(zone_fields.tm_gmtoff));
  const chrono::sys_days day = chrono::floor<chrono::days>(local);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss time(local - day);

  DateTime result{};
  char* text = result.characters.data();
  std::string_view("0000-00-00 00:00:00:000000").copy(text, result.characters.size());
  write_digits(text, 4, static_cast<int>(date.year()));
  write_digits(text + 5, 2, static_cast<unsigned>(date.month()));
  write_digits(text + 8, 2, static_cast<unsigned>(date.day()));
  write_digits(text + 11, 2, time.hours().count());
  write_digits(text + 14, 2, time.minutes().count());
  write_digits(text + 17, 2, time.seconds().count());
  write_digits(text + 20, 6, time.subseconds().count());
  return result;
}

}  // namespace hccl_diag::serving
