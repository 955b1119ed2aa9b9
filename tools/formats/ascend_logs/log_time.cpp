#include "formats/ascend_logs/log_time.hpp"

#include <chrono>
#include <ctime>

#include "formats/ascend_logs/fields.hpp"

namespace hccl_diag::collectives::logs {
namespace {

/// Times that lack a year are placed in this one. It is a leap year, and no log is that old.
constexpr int no_year = 1972;
constexpr int last_year = 2200;
constexpr Time day_length = minute * 60 * 24;

/// Returns the number that `count` digits spell, or -1. The caller has checked the length. Every line of a log has a
/// time, and strptime with timegm takes 3.3 times the instructions for one, without its fraction of a second.
int digits_at(std::string_view text, std::size_t at, std::size_t count) {
  int value = 0;
  for (const char letter : text.substr(at, count)) {
    if (!is_digit(letter)) return -1;
    value = 10 * value + (letter - '0');
  }
  return value;
}

Time start_of_day(int year, int month, int day) {
  if (year < no_year || year > last_year || month < 1 || month > 12 || day < 1 || day > 31) return 0;
  const std::chrono::sys_days date = std::chrono::year(year) / month / day;
  return static_cast<Time>(date.time_since_epoch().count()) * day_length;
}

/// `clock` begins with "17:25:58".
Time at_time_of_day(Time day, std::string_view clock) {
  if (day == 0 || clock.size() < 8 || clock[2] != ':' || clock[5] != ':') return 0;
  const int hours = digits_at(clock, 0, 2);
  const int minutes = digits_at(clock, 3, 2);
  const int seconds = digits_at(clock, 6, 2);
  if (hours < 0 || minutes < 0 || seconds < 0) return 0;
  const int milliseconds = clock.size() >= 12 && clock[8] == '.' ? std::max(digits_at(clock, 9, 3), 0) : 0;
  const int microseconds = clock.size() >= 16 && clock[12] == '.' ? std::max(digits_at(clock, 13, 3), 0) : 0;
  return day + static_cast<Time>((hours * 60 + minutes) * 60 + seconds) * second +
         static_cast<Time>(milliseconds * 1000 + microseconds) * 1000;
}

std::tm calendar_of(Time written) {
  const auto seconds = static_cast<std::time_t>(written / second);
  std::tm calendar{};
  gmtime_r(&seconds, &calendar);
  return calendar;
}

}  // namespace

Time cann_time(std::string_view text) {
  if (text.size() < 19 || text[4] != '-' || text[7] != '-') return 0;
  return at_time_of_day(start_of_day(digits_at(text, 0, 4), digits_at(text, 5, 2), digits_at(text, 8, 2)),
                        text.substr(11));
}

Time ctime_time(std::string_view text) {
  const std::string terminated(text);
  std::tm calendar{};
  if (strptime(terminated.c_str(), "%a %b %d %H:%M:%S %Y", &calendar) == nullptr) return 0;
  const int year = calendar.tm_year + 1900;
  return year < no_year || year > last_year ? 0 : static_cast<Time>(timegm(&calendar)) * second;
}

Time yearless_time(std::string_view text) {
  for (std::size_t at = text.find('['); at != std::string_view::npos; at = text.find('[', at + 1)) {
    const std::string_view rest = text.substr(at + 1, 20);
    // A month before October may lack its zero.
    const std::size_t space = rest.find(' ');
    if ((space != 4 && space != 5) || !contains("EWIF", rest.substr(0, 1))) continue;
    const Time day = start_of_day(no_year, digits_at(rest, 1, space - 3), digits_at(rest, space - 2, 2));
    if (const Time time = at_time_of_day(day, rest.substr(space + 1)); time != 0) return time;
  }
  return 0;
}

bool lacks_year(Time time) { return time != 0 && time < start_of_day(no_year + 1, 1, 1); }

Time with_year_of(Time time, Time reference) {
  if (!lacks_year(time)) return time;
  const std::tm date = calendar_of(time);
  Time nearest = 0;
  const auto distance = [&](Time to) { return std::max(to, reference) - std::min(to, reference); };
  for (const int step : {-1, 0, 1}) {
    const Time day = start_of_day(calendar_of(reference).tm_year + 1900 + step, date.tm_mon + 1, date.tm_mday);
    if (distance(day) < distance(nearest)) nearest = day;
  }
  return nearest == 0 ? 0 : nearest + time % day_length;
}

Time to_epoch(Time written) {
  if (written == 0) return 0;
  std::tm calendar = calendar_of(written);
  calendar.tm_isdst = -1;
  return static_cast<Time>(std::max<std::time_t>(std::mktime(&calendar), 0)) * second + written % second;
}

Time from_epoch(Time time) {
  const auto seconds = static_cast<std::time_t>(time / second);
  std::tm calendar{};
  if (time < day_length || localtime_r(&seconds, &calendar) == nullptr) return 0;
  return static_cast<Time>(seconds + calendar.tm_gmtoff) * second + time % second;
}

}  // namespace hccl_diag::collectives::logs
