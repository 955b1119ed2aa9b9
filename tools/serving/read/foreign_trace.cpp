#include "serving/read/foreign_trace.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "io/error.hpp"
#include "serving/read/event_decoder.hpp"
#include "support/hash.hpp"

namespace hccl_diag::serving {
namespace {

std::string plain_text_of(const std::optional<simdjson::dom::element>& value) {
  if (!value) return {};
  return value->is_string() ? std::string(std::string_view(*value)) : simdjson::minify(*value);
}

/// msprof puts times in quotes because a double cannot hold their nanoseconds.
std::optional<std::int64_t> nanoseconds_in(simdjson::dom::element event, std::string_view key) {
  const std::optional<double> number = json_real(event, key);
  if (!number) return std::nullopt;
  const std::optional<std::string_view> text = json_text(event, key);
  const long double microseconds = text ? std::strtold(std::string(*text).c_str(), nullptr) : *number;
  return std::llrint(std::clamp<long double>(microseconds, -4e15, 4e15) * 1000);
}

ForeignEvent foreign_event_of(simdjson::dom::element source, std::string_view flow_suffix, StringSink& scratch) {
  const auto text = [&](std::string_view key) { return plain_text_of(json_member(source, key)); };
  ForeignEvent event{.phase = text("ph"),
                     .name = text("name"),
                     .category = text("cat"),
                     .pid = text("pid"),
                     .tid = text("tid"),
                     .time_ns = nanoseconds_in(source, "ts").value_or(0),
                     .duration_ns = nanoseconds_in(source, "dur"),
                     .args_json = "{}"};
  if (event.phase == "s" || event.phase == "t" || event.phase == "f") event.flow_id = text("id").append(flow_suffix);
  if (simdjson::dom::object args; source["args"].get(args) == simdjson::SUCCESS) {
    event.args_json = simdjson::minify(args);
    if (event.phase == "M" && args.size() != 0) event.first_argument = plain_text_of(args.begin().value());
  }

  JsonWriter json(scratch, JsonStyle::trace);
  json.begin_object();
  for (const auto [key, value] : simdjson::dom::object(source)) {
    if (key == "id" && !event.flow_id.empty()) {
      // Perfetto reads the id as a hexadecimal number of 64 bits, which leaves no room for the suffix itself.
      json.member(key, fmt::format("{:x}", hash_bytes(event.flow_id)));
    } else if (key != "ph") {
      copy_json(value, json.key(key));
    }
  }
  json.raw_key(R"("ph":)").value(event.phase).end_object();
  event.json = scratch.take();
  return event;
}

}  // namespace

void read_foreign_trace(const std::filesystem::path& path, std::string_view flow_suffix, const InputWarnings& warnings,
                        const std::function<void(const ForeignEvent&)>& take) {
  StringSink scratch;
  bool is_taking = false;
  try {
    for_each_trace_event(path, [&](simdjson::dom::element event) {
      if (!event.is_object() || json_text(event, "name") == "process_sort_index") return;
      is_taking = true;
      take(foreign_event_of(event, flow_suffix, scratch));
      is_taking = false;
    });
  } catch (const Error& error) {
    if (is_taking) throw;  // The output failed, not this file.
    warnings.skipped(error.what());
  }
}

}  // namespace hccl_diag::serving
