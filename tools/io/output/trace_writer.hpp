#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "io/output/json_writer.hpp"

namespace hccl_diag {

/// Identifies a process, a thread or a flow: a number, or text that outlives the call.
class TraceId {
 public:
  TraceId() = default;
  template <Integer T>
  TraceId(T number) : id_(static_cast<std::int64_t>(number)) {}
  TraceId(std::string_view text) : id_(text) {}
  TraceId(const std::string& text) : id_(std::string_view(text)) {}
  TraceId(const char* text) : id_(std::string_view(text)) {}

  void write(JsonWriter& json) const;

 private:
  std::variant<std::int64_t, std::string_view> id_;
};

/// Whole nanoseconds, which are written exactly, or fractional microseconds for models that have finer times.
class TraceTime {
 public:
  TraceTime() = default;
  template <Integer T>
  TraceTime(T nanoseconds) : time_(static_cast<std::int64_t>(nanoseconds)) {}
  static TraceTime microseconds(double count);

  void write(JsonWriter& json, bool quoted) const;

 private:
  std::variant<std::int64_t, double> time_;
};

struct TraceEvent {
  std::string_view name;
  TraceId process;
  TraceId thread;
  TraceTime time;
  TraceTime duration;              ///< Only slices use it.
  std::string_view category;       ///< Optional for slices. The parts of a flow must share it, and their name.
  std::string_view color;          ///< Optional: one of Chrome's reserved colour names.
  std::optional<std::int64_t> id;  ///< Flows ignore it, and take their id as an argument.
};

/// A point of a flow attaches to the slice that encloses its time on its thread.
enum class FlowPoint : char { start = 's', step = 't', finish = 'f' };

struct TraceOptions {
  /// Writes `ts` as a string, as msprof does: a double cannot hold the nanoseconds of a time since 1970.
  bool quoted_times = false;
  /// Asks Chrome's viewer to show nanoseconds.
  bool nanosecond_display = false;
  /// Uses ms_service_profiler's layout: a bare array, in which instants have a duration and processes have no thread.
  bool serving_layout = false;
};

/// Streams the trace JSON that Perfetto and MindStudio Insight both read. Events may come in any order.
/// `args` is a function of a `JsonWriter&` that writes the members of the event's `args` object.
class TraceWriter {
 public:
  explicit TraceWriter(Sink& out, TraceOptions options = {});

  void process_name(TraceId process, std::string_view name);
  void process_labels(TraceId process, std::string_view labels);
  void process_sort_index(TraceId process, std::int64_t index);
  void thread_name(TraceId process, TraceId thread, std::string_view name);
  void thread_sort_index(TraceId process, TraceId thread, std::int64_t index);

  void slice(const TraceEvent& event);
  template <class Args>
  void slice(const TraceEvent& event, const Args& args) {
    with_args('X', event, args);
  }

  void instant(const TraceEvent& event);
  template <class Args>
  void instant(const TraceEvent& event, const Args& args) {
    with_args('I', event, args);
  }

  /// Each member of `series` is a curve. MindStudio Insight drops a counter at time 0.
  template <class Args>
  void counter(const TraceEvent& event, const Args& series) {
    with_args('C', event, series);
  }

  void flow(FlowPoint point, TraceId id, const TraceEvent& event);

  /// Copies an event from another trace. It must be a valid JSON object in `JsonStyle::trace`, with its phase last.
  void copy(std::string_view event_json);

  /// Ends the document. Call it once.
  void finish();

 private:
  template <class Args>
  void with_args(char phase, const TraceEvent& event, const Args& args) {
    begin_event(phase, event);
    args(json_.raw_key("\"args\":").begin_object());
    json_.end_object();
    end_event(phase);
  }
  template <class T>
  void metadata(std::string_view kind, TraceId process, TraceId thread, std::string_view key, const T& value);
  void begin_event(char phase, const TraceEvent& event);
  void end_event(char phase);

  Sink& out_;
  JsonWriter json_;
  TraceOptions options_;
};

}  // namespace hccl_diag
