#pragma once

// simdjson is slow to compile: include this from few source files, and from no header.
#include <simdjson.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag {

inline constexpr std::size_t max_json_depth = 64;

/// Parses JSON as people and Python save it: in any encoding that `decode_text` knows, gzipped or not, with comments,
/// trailing commas, and NaN or Infinity (read as null). Failures throw an `Error` that names the file.
/// A result is valid until the next call. Reusing a reader reuses its memory.
class JsonReader {
 public:
  simdjson::dom::element read(const std::filesystem::path& path, std::uint64_t max_bytes);
  simdjson::dom::element parse(std::string text, const std::filesystem::path& source);

 private:
  simdjson::dom::element parse_content(const std::filesystem::path& source);

  std::string content_;
  simdjson::dom::parser parser_;
};

/// Calls `visit` with each event of a trace, which is an array of objects or an object with one as `traceEvents`. Only
/// about 1 MiB is held at a time, and an event may have at most 32 MiB. The events before any damage are visited.
void for_each_trace_event(const std::filesystem::path& path, const std::function<void(simdjson::dom::element)>& visit);

struct TraceVisitor {
  std::function<void(simdjson::dom::element)> event;
  /// Gets an object with the keys before `traceEvents`, and later one with those after it. Returning false for the
  /// first skips the rest of the file.
  std::function<bool(simdjson::dom::element)> members;
  std::function<void(std::string_view)> warn;  ///< Is told about damage that the reader repaired.
  bool exact_times = false;                    ///< Delivers a `ts` as text if a double would lose digits.
};

/// Like `for_each_trace_event`, but also visits the keys around the array of events.
void read_trace(const std::filesystem::path& path, const TraceVisitor& visitor);

/// Converts a trace's microseconds to nanoseconds from 0 to 2^62. A time that is given as text keeps all its digits.
std::int64_t trace_nanoseconds(simdjson::dom::element microseconds);

/// These read a number, even if it is in quotes.
std::optional<double> json_real(simdjson::dom::element value);
std::optional<std::int64_t> json_integer(simdjson::dom::element value);

/// These return nothing if `object` is not an object, lacks the key, or has a value of another type there.
std::optional<simdjson::dom::element> json_member(simdjson::dom::element object, std::string_view key);
std::optional<double> json_real(simdjson::dom::element object, std::string_view key);
std::optional<std::int64_t> json_integer(simdjson::dom::element object, std::string_view key);
std::optional<std::string_view> json_text(simdjson::dom::element object, std::string_view key);

}  // namespace hccl_diag
