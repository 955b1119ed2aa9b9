#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "io/input/json.hpp"
#include "io/output/json_writer.hpp"
#include "io/output/sink.hpp"
#include "serving/read/load.hpp"

namespace hccl_diag::serving {

// Rewrites JSON text: from a parsed value into a trace's style, and from Python's dialect into what we can parse.

void copy_json(simdjson::dom::element value, JsonWriter& json);

/// Returns the value as JSON in `JsonStyle::trace`, so that it can be copied into a trace. `scratch` is left empty.
std::string json_text_of(simdjson::dom::element value, StringSink& scratch);

/// Python writes two things that our JSON parser refuses: integers beyond 64 bits, such as hashes, and halves of
/// surrogate pairs. This puts the first in quotes and turns the second into U+FFFD.
std::string without_python_extensions(std::string_view json);

/// Decodes the attribute `rid`: an id, a list of ids, or a list of objects that each hold one.
class EntryDecoder {
 public:
  explicit EntryDecoder(EventFile& file) : file_(file) {}

  /// Sets the event's entries. Its name must be set.
  void decode(simdjson::dom::element rid, Event& event);

 private:
  void add_entry(simdjson::dom::element item, std::string_view event_name);
  std::optional<RequestId> id_of(simdjson::dom::element value);
  EntryFields fields_of(simdjson::dom::object object);

  EventFile& file_;
  std::unordered_map<std::string_view, RequestId> id_numbers_;
  /// For frameworks that record the size of each step instead of its number; by event name and request.
  std::map<std::pair<std::string_view, RequestId>, std::uint64_t> steps_taken_;
  std::vector<Entry> entries_;
  StringSink scratch_;
};

/// When and where a message was recorded.
struct Stamp {
  Interval time;
  std::int64_t pid = 0;
  std::int64_t tid = 0;
};

/// Turns recorded messages, which may hold any bytes, into the events of an `EventFile`. A message that is not JSON
/// is counted there, and gives an event without attributes.
class EventDecoder {
 public:
  explicit EventDecoder(EventFile& file);
  ~EventDecoder();

  /// The current format: the attributes are a JSON object.
  void add_slice(const Stamp& stamp, std::string_view name, std::string_view domain, std::string_view attributes);

  /// The older format: name and domain are attributes, quotes may be written ^, and the braces may be missing.
  void add_mstx(const Stamp& stamp, std::string_view message);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace hccl_diag::serving
