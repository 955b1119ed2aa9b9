#include "serving/read/service_file.hpp"

#include "io/error.hpp"
#include "io/input/text.hpp"
#include "io/output/utf8.hpp"
#include "serving/read/event_decoder.hpp"
#include "serving/read/inputs.hpp"
#include "support/sqlite/database.hpp"

namespace hccl_diag::serving {
namespace {

/// The Python wrapper records values as JSON, so a string has quotes and None is "null".
std::string meta_value(std::string_view text) {
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"'))
    return valid_utf8(text.substr(1, text.size() - 2));
  return text == "null" ? "" : valid_utf8(text);
}

/// Returns whether a simulator wrote the file.
bool read_meta(const sqlite::Database& database, Source& source) {
  if (!database.has_table("Meta")) return false;
  bool is_simulation = false;
  for (sqlite::Statement rows = database.prepare("SELECT name, value FROM Meta"); rows.step();) {
    const std::string_view name = rows.text(0);
    const std::string value = meta_value(rows.text(1));
    if (name == "hostname") source.host = value;
    if (name == "ppid") source.parent_pid = parse_integer(value);
    if (name == "dpRankId") source.dp_rank = value;
    if (name == "lost_events")
      source.lost_events = std::clamp<std::int64_t>(parse_integer(value).value_or(0), 0, 1LL << 40);
    if (name == "service_type") is_simulation = value == "liuren_simulation";
  }
  return is_simulation;
}

/// The first four columns are the start, the end, the pid and the tid.
Stamp stamp_of_row(const sqlite::Statement& row) {
  return {{to_microseconds(row.integer(0)), to_microseconds(row.integer(1))}, row.integer(2), row.integer(3)};
}

void read_slices(const sqlite::Database& database, EventDecoder& decoder) {
  sqlite::Statement rows = database.prepare(
      "SELECT timestamp, ifnull(end_time, timestamp + duration), pid, tid, name, cat, args FROM slice ORDER BY id");
  while (rows.step()) decoder.add_slice(stamp_of_row(rows), rows.text(4), rows.text(5), rows.text(6));
}

void read_mstx(const sqlite::Database& database, EventDecoder& decoder) {
  sqlite::Statement rows =
      database.prepare("SELECT timestamp, endTimestamp, pid, tid, message FROM Mstx ORDER BY markId");
  while (rows.step()) decoder.add_mstx(stamp_of_row(rows), rows.text(4));
}

void use_logical_clock(Event& event) {
  constexpr double limit = 9e15;  // The range of times in nanoseconds.
  event.start = std::clamp(event.number("logical_start_time=").value_or(event.start), -limit, limit);
  event.end = std::clamp(event.number("logical_end_time=").value_or(event.end), event.start, limit);
  if (const std::optional<double> pid = event.number("logical_pid=")) event.pid = saturated_integer(*pid);
}

}  // namespace

EventFile read_service_file(const std::filesystem::path& path) {
  EventFile file{.source = {.path = path,
                            .prof_id = path.stem().string(),
                            .host = host_and_pid_in_name(path, service_file_prefix).host}};
  const sqlite::Database database = sqlite::Database::open_read_only(path);
  if (!database.prepare("SELECT 1 FROM sqlite_master").step()) {
    fail("{}: is empty (a recording that is still open must be copied with its -wal file)", path.string());
  }
  const bool is_simulation = read_meta(database, file.source);

  // Only recorders whose Meta has a column `slice` write to that table what is not in Mstx as well.
  const bool has_mstx = database.has_table("Mstx");
  EventDecoder decoder(file);
  if (database.has_table("slice") && (!has_mstx || database.has_column("Meta", "slice")))
    read_slices(database, decoder);
  if (has_mstx) read_mstx(database, decoder);
  if (is_simulation) std::ranges::for_each(file.events, use_logical_clock);
  return file;
}

}  // namespace hccl_diag::serving
