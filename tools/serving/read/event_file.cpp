#include <algorithm>
#include <unordered_map>

#include "io/error.hpp"
#include "io/input/text.hpp"
#include "io/output/utf8.hpp"
#include "serving/read/event_decoder.hpp"
#include "serving/read/inputs.hpp"
#include "serving/read/load.hpp"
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

struct OperatorRows {
  std::vector<Operator> operators;
  std::vector<std::int64_t> correlation_ids;  ///< Ascending, one for each operator.
};

OperatorRows read_operator_table(const sqlite::Database& database, const std::string& table, Arena& arena) {
  OperatorRows result;
  if (!database.has_table(table)) return result;
  std::unordered_map<std::string_view, std::string_view> names;
  sqlite::Statement rows = database.prepare(R"(SELECT name, start, "end", CAST(correlationId AS INTEGER) AS id FROM )" +
                                            table + " ORDER BY id");
  while (rows.step()) {
    auto name = names.find(rows.text(0));
    if (name == names.end()) name = names.emplace(arena.keep(rows.text(0)), arena.keep(valid_utf8(rows.text(0)))).first;
    result.operators.push_back({name->second, rows.integer(1), rows.integer(2)});
    result.correlation_ids.push_back(rows.integer(3));
  }
  return result;
}

void name_kernels_after_calls(const OperatorRows& calls, OperatorRows& kernels) {
  for (std::size_t index = 0; index < kernels.operators.size(); ++index) {
    const auto call = std::ranges::lower_bound(calls.correlation_ids, kernels.correlation_ids[index]);
    if (call != calls.correlation_ids.end() && *call == kernels.correlation_ids[index]) {
      kernels.operators[index].name =
          calls.operators[static_cast<std::size_t>(call - calls.correlation_ids.begin())].name;
    }
  }
}

}  // namespace

std::string_view plain_id(std::string_view id) {
  std::string_view digits = id;
  if (digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.empty() || !std::ranges::all_of(digits, [](char c) { return c >= '0' && c <= '9'; })) return id;
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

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

OperatorFile read_operator_file(const std::filesystem::path& path) {
  auto [host, pid] = host_and_pid_in_name(path, operator_file_prefix);
  OperatorFile file{.path = path, .host = std::move(host), .pid = pid};
  const sqlite::Database database = sqlite::Database::open_read_only(path);
  if (std::filesystem::is_empty(path)) fail("{}: is empty", path.string());
  OperatorRows calls = read_operator_table(database, "Api", file.names);
  OperatorRows kernels = read_operator_table(database, "Kernel", file.names);
  if (!calls.operators.empty() && !kernels.operators.empty()) {
    name_kernels_after_calls(calls, kernels);
    file.api_calls = std::move(calls.operators);
    file.kernels = std::move(kernels.operators);
  }
  file.communications = read_operator_table(database, "Communication", file.names).operators;
  return file;
}

}  // namespace hccl_diag::serving
