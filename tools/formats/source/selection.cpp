#include "formats/source/selection.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>

#include "io/error.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr Time day = 86'400 * second;
constexpr double longest_duration = 9e18;

/// Consumes text from the left, for durations and lists of ranks.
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

struct WrittenTime {
  std::optional<std::tm> date;
  Time since_midnight = 0;
  std::optional<std::int64_t> utc_offset;
};

/// Reads "2026-03-01", "14:00[:05[.5]]" or both. A time of day may end with "Z", "+08", "+0800" or "+08:00".
std::optional<WrittenTime> read_written_time(const std::string& text) {
  const char* rest = text.c_str();
  const auto take = [&](const char* format) -> std::optional<std::tm> {
    std::tm fields{};
    const char* end = strptime(rest, format, &fields);
    if (end == nullptr) return std::nullopt;
    rest = end;
    return fields;
  };

  WrittenTime written{.date = take("%Y-%m-%d")};
  if (const std::optional<std::tm>& date = written.date) {
    const int year = date->tm_year + 1900;
    if (year < 1970 || year > 2500 || !(std::chrono::year(year) / (date->tm_mon + 1) / date->tm_mday).ok()) return {};
    take("T");
  }
  if (const std::optional<std::tm> clock = take("%H:%M")) {
    written.since_midnight = static_cast<Time>(clock->tm_hour * 60 + clock->tm_min) * 60 * second;
    if (take(":")) {  // strptime cannot read a fraction of a second.
      const std::string_view digits(rest, std::strspn(rest, "0123456789."));
      const std::optional<Time> seconds = duration_in(digits);
      if (!seconds || *seconds >= 61 * second) return {};
      written.since_midnight += *seconds;
      rest += digits.size();
    }
    if (const std::optional<std::tm> zone = take("%z")) written.utc_offset = zone->tm_gmtoff;
  }
  const bool is_whole = rest == text.c_str() + text.size() && !text.ends_with('T');
  return is_whole && std::abs(written.utc_offset.value_or(0)) < 15L * 3600 ? std::optional(written) : std::nullopt;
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
  } else if (const std::optional<WrittenTime> written = read_written_time(std::string(scanner.rest()))) {
    const auto& [date, since_midnight, offset] = *written;
    return date ? at(time_on(*date, since_midnight, offset)) : Moment(Base::midnight, since_midnight, offset);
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
