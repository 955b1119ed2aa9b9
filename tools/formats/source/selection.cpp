#include "formats/source/selection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "io/error.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr Time day = 86'400 * second;
constexpr double longest_duration = 9e18;

/// Takes text apart from the left.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  bool take(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take_any_of(std::string_view characters, std::size_t at_most = std::string_view::npos) {
    const std::string_view taken = rest_.substr(0, std::min(rest_.find_first_not_of(characters), at_most));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// Up to `digits` digits that make a number from `least` to `most`.
  bool take_number(int& number, std::size_t digits, int least, int most) {
    number = static_cast<int>(parse_integer(take_any_of("0123456789", digits)).value_or(-1));
    return least <= number && number <= most;
  }

 private:
  std::string_view rest_;
};

std::optional<Time> duration_in(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 8> units = {
      {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86'400e9}}};
  Scanner scanner(trimmed(text));
  double total = 0;
  bool first = true;
  do {
    const std::optional<double> amount = parse_real(scanner.take_any_of("0123456789."));
    scanner.take(' ');
    std::string_view name = scanner.take_any_of("dhimnsu");
    scanner.take(' ');
    if (std::exchange(first, false) && name.empty() && scanner.done()) name = "s";
    const auto* unit = std::ranges::find(units, name, [](const auto& entry) { return entry.first; });
    if (!amount || unit == units.end()) return std::nullopt;
    total += *amount * unit->second;
  } while (!scanner.done());
  return total < longest_duration ? std::optional(static_cast<Time>(std::round(total))) : std::nullopt;
}

/// "HH:MM[:SS[.fraction]]" in nanoseconds.
std::optional<Time> take_time_of_day(Scanner& scanner) {
  int hour = 0;
  int minute = 0;
  if (!scanner.take_number(hour, 2, 0, 23) || !scanner.take(':') || !scanner.take_number(minute, 2, 0, 59)) return {};
  const std::optional<Time> seconds = scanner.take(':') ? duration_in(scanner.take_any_of("0123456789.")) : 0;
  if (!seconds || *seconds >= 61 * second) return {};
  return static_cast<Time>(hour * 60 + minute) * 60 * second + *seconds;
}

/// Nothing, "Z", "+08", "+0800" or "+08:00", which must end the text. Returns false for anything else.
bool take_utc_offset(Scanner& scanner, std::optional<std::int64_t>& offset) {
  scanner.take(' ');
  if (scanner.done()) return true;
  offset = 0;
  if (scanner.take('Z')) return scanner.done();
  const bool west = scanner.take('-');
  int hours = 0;
  int minutes = 0;
  if ((!west && !scanner.take('+')) || !scanner.take_number(hours, 2, 0, 14)) return false;
  if ((scanner.take(':') || !scanner.done()) && !scanner.take_number(minutes, 2, 0, 59)) return false;
  offset = (west ? -60 : 60) * (hours * 60 + minutes);
  return scanner.done();
}

std::optional<std::tm> take_date(Scanner& scanner) {
  int year = 0;
  int month = 0;
  int day_of_month = 0;
  if (!scanner.take_number(year, 4, 1970, 2500) || !scanner.take('-') || !scanner.take_number(month, 2, 1, 12) ||
      !scanner.take('-') || !scanner.take_number(day_of_month, 2, 1, 31)) {
    return {};
  }
  std::tm date = {.tm_mday = day_of_month, .tm_mon = month - 1, .tm_year = year - 1900};
  timegm(&date);
  return date.tm_mday == day_of_month ? std::optional(date) : std::nullopt;
}

Time time_on(std::tm date, Time since_midnight, std::optional<std::int64_t> utc_offset) {
  const auto minutes = static_cast<int>(since_midnight / (60 * second));
  date.tm_hour = minutes / 60;
  date.tm_min = minutes % 60;
  date.tm_sec = 0;
  date.tm_isdst = -1;
  const std::int64_t seconds = utc_offset ? timegm(&date) - *utc_offset : std::mktime(&date);
  return static_cast<Time>(std::max<std::int64_t>(seconds, 0)) * second + since_midnight % (60 * second);
}

Time nearest_occurrence(Time since_midnight, std::optional<std::int64_t> utc_offset, const Period& job) {
  const auto end = static_cast<std::time_t>(job.end / second);
  std::tm date{};
  gmtime_r(&end, &date);
  date.tm_mday += 2;  // Later than the job's end in any zone.
  Time after = 0;
  Time time = time_on(date, since_midnight, utc_offset);
  for (int days = 0; days < 4 && time > job.end; ++days) {
    --date.tm_mday;
    after = std::exchange(time, time_on(date, since_midnight, utc_offset));
  }
  return time >= job.begin || job.begin - time < std::min(after - job.end, day) ? time : after;
}

}  // namespace

Time parse_duration(std::string_view text) {
  const std::optional<Time> duration = duration_in(text);
  if (!duration) fail("\"{}\" is not a duration; write it as 90s, 10m or 2h30m", text);
  return *duration;
}

Moment Moment::parse(std::string_view text) {
  Scanner scanner(trimmed(text));
  if (text.find(':') == std::string_view::npos && text.find('-', 1) == std::string_view::npos) {
    Base base = Base::job_start;
    if (!scanner.take('+')) base = scanner.take('-') ? Base::job_end : scanner.take('@') ? Base::epoch : base;
    if (const std::optional<Time> distance = duration_in(scanner.rest())) return {base, *distance};
  } else {
    const bool dated = text.find('-') < text.find(':');
    const std::optional<std::tm> date = dated ? take_date(scanner) : std::nullopt;
    if (date && !scanner.take('T')) scanner.take(' ');
    const std::optional<Time> time_of_day = date && scanner.done() ? 0 : take_time_of_day(scanner);
    std::optional<std::int64_t> offset;
    if (dated == date.has_value() && time_of_day && take_utc_offset(scanner, offset)) {
      return date ? at(time_on(*date, *time_of_day, offset)) : Moment(Base::midnight, *time_of_day, offset);
    }
  }
  fail("\"{}\" is not a time; write it as 14:00, \"2026-03-01 14:00\", +90s (from the job's start) or -5m (its end)",
       text);
}

Time Moment::resolve(const Period& job) const {
  if (base_ == Base::epoch || job.empty()) return distance_;
  if (base_ == Base::job_start) return job.begin + std::min(distance_, end_of_time - job.begin);
  if (base_ == Base::job_end) return job.end - std::min(distance_, job.end);
  return nearest_occurrence(distance_, utc_offset_, job);
}

RankSet RankSet::parse(std::string_view text) {
  RankSet set;
  Scanner scanner(text);
  bool valid = true;
  do {
    int first = 0;
    scanner.take_any_of(" ");
    valid = scanner.take_number(first, 9, 0, INT32_MAX);
    int last = first;
    if (valid && scanner.take('-')) valid = scanner.take_number(last, 9, first, INT32_MAX);
    set.ranges_.emplace_back(first, last);
  } while (valid && scanner.take(','));
  if (!valid || !scanner.done()) fail("\"{}\" is not a list of ranks; write it as 0-3,7", text);
  return set;
}

bool RankSet::contains(Rank rank) const {
  return is_all() ||
         std::ranges::any_of(ranges_, [&](auto range) { return range.first <= rank && rank <= range.second; });
}

Period Selection::window(const Period& job) const {
  Period window = Period::always();
  if (since) window.begin = since->resolve(job);
  if (until) window.end = until->resolve(job);
  if (last) {
    const Time end = std::min(window.end, job.end);
    window.begin = std::max(window.begin, end - std::min(end, *last));
  }
  if (window.empty()) fail("--until is earlier than --since");
  return window;
}

}  // namespace hccl_diag::collectives
