#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "io/input/json.hpp"
#include "io/output/sink.hpp"
#include "serving/read/event_file.hpp"

namespace hccl_diag::serving {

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

}  // namespace hccl_diag::serving
