#pragma once

#include <iterator>
#include <optional>
#include <string_view>

#include "io/output/numbers.hpp"
#include "io/output/sink.hpp"

namespace hccl_diag {

enum class JsonStyle {
  compact,
  indented,  ///< For `--json`. Ends with a newline.
  /// Like `compact`, but the string "ph" is written with an escape, because MindStudio Insight cuts a large trace
  /// wherever it finds that text.
  trace,
};

/// Streams JSON, placing the commas. Bytes that are not UTF-8 become U+FFFD, and NaN and infinity become null.
/// RapidJSON's writer is not used because it is measurably worse: a trace event takes it 1.2 times the instructions,
/// or 2.1 times if it checks UTF-8, and then it stops at a bad byte instead of replacing it.
///
///   json.begin_object().member("rank", 3).begin_array("sizes").value(1.5).end_array().end_object();
class JsonWriter {
 public:
  explicit JsonWriter(Sink& out, JsonStyle style = JsonStyle::compact) : out_(out), style_(style) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& begin_object(std::string_view name) { return key(name).open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& begin_array(std::string_view name) { return key(name).open('['); }
  JsonWriter& end_array() { return close(']'); }

  JsonWriter& key(std::string_view name);
  /// Writes a key that is already quoted, escaped and followed by its colon, which is faster in hot loops.
  JsonWriter& raw_key(std::string_view quoted_name_and_colon) {
    raw(quoted_name_and_colon);
    place_ = Place::after_key;
    return *this;
  }

  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(bool flag) { return raw(flag ? "true" : "false"); }
  JsonWriter& value(double number);
  template <Integer T>
  JsonWriter& value(T number) {
    write_number(begin_value(), number);
    return *this;
  }
  template <class T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  /// Writes the range's values as an array.
  template <class Range>
  requires(!std::convertible_to<const Range&, std::string_view> &&
           requires(const Range& range) { std::begin(range); }) JsonWriter& value(const Range& items) {
    begin_array();
    for (const auto& item : items) value(item);
    return end_array();
  }
  JsonWriter& null() { return raw("null"); }

  /// Writes a value that is already valid JSON.
  JsonWriter& raw(std::string_view json) {
    begin_value().write(json);
    return *this;
  }
  /// Writes any comma that is due and returns the sink, to which the caller must write exactly one valid value.
  Sink& begin_value() {
    if (place_ == Place::after_value) out_.put(',');
    if (style_ == JsonStyle::indented && place_ != Place::after_key && depth_ > 0) new_line();
    place_ = Place::after_value;
    return out_;
  }

  template <class T>
  JsonWriter& member(std::string_view name, const T& content) {
    return key(name).value(content);
  }

 private:
  enum class Place { at_start, after_key, after_value };

  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  void new_line();

  Sink& out_;
  JsonStyle style_;
  Place place_ = Place::at_start;
  int depth_ = 0;
};

}  // namespace hccl_diag
