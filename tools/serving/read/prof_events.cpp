#include <cmath>
#include <map>

#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/json.hpp"
#include "io/input/text.hpp"
#include "serving/read/event_decoder.hpp"
#include "serving/read/load.hpp"
#include "support/sqlite/database.hpp"

namespace hccl_diag::serving {
namespace {

constexpr std::uint64_t max_side_file_bytes = 64 * mebibyte;

/// msprof stamps events with the CPU's counter or, where it knows no frequency, with the raw monotonic clock.
struct ProfClock {
  double megahertz = 0;
  std::int64_t ticks_at_host_start = 0;
  std::int64_t monotonic_ns_at_host_start = 0;
  std::int64_t monotonic_ns_at_collection = 0;
  double wall_us_at_collection = 0;

  double to_wall_us(std::int64_t stamp) const {
    // A long double holds every 64-bit integer exactly.
    long double monotonic_ns = stamp;
    if (megahertz > 0)
      monotonic_ns = (monotonic_ns - ticks_at_host_start) / megahertz * 1000 + monotonic_ns_at_host_start;
    const long double wall_us = wall_us_at_collection + (monotonic_ns - monotonic_ns_at_collection) / 1000;
    return static_cast<double>(std::clamp<long double>(wall_us, -9e15, 9e15));
  }
};

const std::filesystem::path& required_file(const ProfDirectory& directory, const std::filesystem::path& file,
                                           std::string_view name) {
  if (file.empty()) fail("{}: has no {}, without which its events have no time", directory.path.string(), name);
  return file;
}

std::int64_t logged_integer(std::string_view log, std::string_view key, const std::filesystem::path& source) {
  std::optional<std::int64_t> value;
  if (const std::size_t at = log.find(std::string(key) + ':'); at != std::string_view::npos) {
    log.remove_prefix(at + key.size() + 1);
    value = parse_integer(trimmed(log.substr(0, log.find('\n'))));
  }
  if (!value) fail("{}: has no line \"{}: NUMBER\"", source.string(), key);
  return *value;
}

double cpu_megahertz(simdjson::dom::element info) {
  simdjson::dom::element first_cpu;
  if (info["CPU"].at(0).get(first_cpu) != simdjson::SUCCESS) return 0;
  return json_real(first_cpu, "Frequency").value_or(0);
}

ProfClock read_prof_clock(const ProfDirectory& directory, double megahertz) {
  JsonReader reader;
  const simdjson::dom::element start =
      reader.read(required_file(directory, directory.start_info, "start_info"), max_side_file_bytes);
  const std::optional<double> wall_us = json_real(start, "collectionTimeBegin");
  const std::optional<std::int64_t> monotonic_ns = json_integer(start, "clockMonotonicRaw");
  if (!wall_us || !monotonic_ns) {
    fail("{}: needs the numbers collectionTimeBegin and clockMonotonicRaw", directory.start_info.string());
  }
  ProfClock clock{
      .megahertz = megahertz, .monotonic_ns_at_collection = *monotonic_ns, .wall_us_at_collection = *wall_us};
  if (megahertz > 0) {
    const std::filesystem::path& path = required_file(directory, directory.host_start_log, "host_start.log");
    const std::string log = read_text(path, max_side_file_bytes);
    clock.ticks_at_host_start = logged_integer(log, "cntvct", path);
    clock.monotonic_ns_at_host_start = logged_integer(log, "clock_monotonic_raw", path);
  }
  return clock;
}

/// msprof limits a message's length, so a long one is recorded in marks of the form "span=<mark id>*<text>".
struct Fragment {
  std::int64_t mark_id = 0;
  std::string_view text;
};

std::optional<Fragment> as_fragment(std::string_view message) {
  constexpr std::string_view prefix = "span=";
  const std::size_t star = message.starts_with(prefix) ? message.find('*') : std::string_view::npos;
  if (star == std::string_view::npos) return std::nullopt;
  const std::optional<std::int64_t> id = parse_integer(message.substr(prefix.size(), star - prefix.size()));
  return id ? std::optional(Fragment{*id, message.substr(star + 1)}) : std::nullopt;
}

void read_marks(const sqlite::Database& database, const ProfClock& clock, EventFile& file) {
  sqlite::Statement rows = database.prepare(
      "SELECT DISTINCT pid, tid, event_type, start_time, end_time, mark_id, message FROM MsprofTxEx "
      "ORDER BY start_time, mark_id");
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> continuations;
  while (rows.step()) {
    if (const auto fragment = as_fragment(rows.text(6))) {
      continuations[{rows.integer(0), fragment->mark_id}] += fragment->text;
    }
  }

  EventDecoder decoder(file);
  while (rows.step()) {
    if (as_fragment(rows.text(6))) continue;
    std::string message(rows.text(2) == "start/end" ? "" : rows.text(6));
    if (auto continuation = continuations.extract({rows.integer(0), rows.integer(5)})) message += continuation.mapped();
    const Interval time{clock.to_wall_us(rows.integer(3)), clock.to_wall_us(rows.integer(4))};
    decoder.add_mstx({time, rows.integer(0), rows.integer(1)}, message);
    // These times are computed, not read, so their dates are rounded.
    Interval& wall_time = file.events.back().wall_time;
    wall_time = {std::nearbyint(wall_time.start), std::nearbyint(wall_time.end)};
  }
}

}  // namespace

EventFile read_prof_events(const ProfDirectory& directory) {
  EventFile file{.source = {.path = directory.events, .prof_id = directory.name}};
  const sqlite::Database database = sqlite::Database::open_read_only(directory.events);
  if (!database.has_table("MsprofTxEx")) return file;

  JsonReader reader;
  const simdjson::dom::element info =
      reader.read(required_file(directory, directory.info, "info.json"), max_side_file_bytes);
  file.source.host = json_text(info, "hostname").value_or("");
  read_marks(database, read_prof_clock(directory, cpu_megahertz(info)), file);
  return file;
}

}  // namespace hccl_diag::serving
