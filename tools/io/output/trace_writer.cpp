#include "io/output/trace_writer.hpp"

#include <cmath>

namespace hccl_diag {

void TraceId::write(JsonWriter& json) const {
  std::visit([&](const auto& id) { json.value(id); }, id_);
}

TraceTime TraceTime::microseconds(double count) {
  TraceTime time;
  time.time_ = std::isfinite(count) ? count : 0.0;
  return time;
}

void TraceTime::write(JsonWriter& json, bool quoted) const {
  Sink& out = json.begin_value();
  if (quoted) out.put('"');
  if (const auto* nanoseconds = std::get_if<std::int64_t>(&time_)) {
    write_thousandths(out, *nanoseconds);
  } else {
    write_number(out, std::get<double>(time_));
  }
  if (quoted) out.put('"');
}

// Nothing precedes the events: MindStudio Insight picks its mode from the words before the first bracket.
TraceWriter::TraceWriter(Sink& out, TraceOptions options) : out_(out), json_(out, JsonStyle::trace), options_(options) {
  if (!options_.serving_layout) json_.begin_object().key("traceEvents");
  json_.begin_array();
}

template <class T>
void TraceWriter::metadata(std::string_view kind, TraceId process, TraceId thread, std::string_view key,
                           const T& value) {
  with_args('M', {.name = kind, .process = process, .thread = thread},
            [&](JsonWriter& args) { args.member(key, value); });
}

void TraceWriter::process_name(TraceId process, std::string_view name) {
  metadata("process_name", process, 0, "name", name);
}

void TraceWriter::process_labels(TraceId process, std::string_view labels) {
  metadata("process_labels", process, 0, "labels", labels);
}

void TraceWriter::process_sort_index(TraceId process, std::int64_t index) {
  metadata("process_sort_index", process, 0, "sort_index", index);
}

void TraceWriter::thread_name(TraceId process, TraceId thread, std::string_view name) {
  metadata("thread_name", process, thread, "name", name);
}

void TraceWriter::thread_sort_index(TraceId process, TraceId thread, std::int64_t index) {
  metadata("thread_sort_index", process, thread, "sort_index", index);
}

void TraceWriter::slice(const TraceEvent& event) {
  begin_event('X', event);
  end_event('X');
}

void TraceWriter::instant(const TraceEvent& event) {
  begin_event('I', event);
  end_event('I');
}

void TraceWriter::flow(FlowPoint point, TraceId id, const TraceEvent& event) {
  begin_event(static_cast<char>(point), event);
  id.write(json_.raw_key("\"id\":"));
  if (point == FlowPoint::finish) json_.raw_key("\"bp\":").raw("\"e\"");
  end_event(static_cast<char>(point));
}

void TraceWriter::copy(std::string_view event_json) {
  json_.raw(event_json);
  out_.put('\n');
}

void TraceWriter::finish() {
  json_.end_array();
  if (options_.nanosecond_display) json_.member("displayTimeUnit", "ns");
  if (!options_.serving_layout) json_.end_object();
  out_.put('\n');
}

void TraceWriter::begin_event(char phase, const TraceEvent& event) {
  json_.begin_object().raw_key("\"name\":").value(event.name);
  if (!event.category.empty()) json_.raw_key("\"cat\":").value(event.category);
  if (!event.color.empty()) json_.raw_key("\"cname\":").value(event.color);
  event.process.write(json_.raw_key("\"pid\":"));
  const bool omits_thread = options_.serving_layout && phase == 'M' && event.name.starts_with("process_");
  if (!omits_thread) event.thread.write(json_.raw_key("\"tid\":"));
  if (phase != 'M') event.time.write(json_.raw_key("\"ts\":"), options_.quoted_times);
  if (phase == 'X' || (phase == 'I' && options_.serving_layout)) event.duration.write(json_.raw_key("\"dur\":"), false);
  if (event.id) json_.raw_key("\"id\":").value(*event.id);
}

// The phase comes last: MindStudio Insight cuts large files by counting the braces after it, even those in strings.
void TraceWriter::end_event(char phase) {
  const char quoted[] = {'"', phase, '"'};
  json_.raw_key("\"ph\":").raw({quoted, sizeof quoted}).end_object();
  out_.put('\n');
}

}  // namespace hccl_diag
