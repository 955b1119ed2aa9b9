#include <charconv>

#include "serving/read/event_decoder.hpp"
#include "support/saved_text/words.hpp"

namespace hccl_diag::serving {
namespace {

constexpr std::size_t unicode_escape_size = 6;

/// Whether `text` starts with an escape from `first` to `first` + 0x3FF.
bool starts_with_surrogate(std::string_view text, unsigned first) {
  unsigned unit = 0;
  if (text.size() >= unicode_escape_size && text.starts_with("\\u")) {
    std::from_chars(text.data() + 2, text.data() + unicode_escape_size, unit, 16);
  }
  return unit >= first && unit < first + 0x400;
}

/// These two copy the token at the start of `json`, and return its length.
std::size_t copy_escape(std::string_view json, std::string& out) {
  const bool is_high = starts_with_surrogate(json, 0xD800);
  const bool is_pair = is_high && starts_with_surrogate(json.substr(unicode_escape_size), 0xDC00);
  if (!is_pair && (is_high || starts_with_surrogate(json, 0xDC00))) {
    out += "\\ufffd";
    return unicode_escape_size;
  }
  const std::string_view escape = json.substr(0, is_pair ? 2 * unicode_escape_size : 2);
  out += escape;
  return escape.size();
}

std::size_t copy_number(std::string_view json, std::string& out) {
  const std::string_view number = json.substr(0, json.find_first_not_of("0123456789+-.eE"));
  const bool is_long = number.size() > 18 && number.find_first_of(".eE") == number.npos && !parse_integer(number);
  out.append(is_long ? "\"" : "").append(number).append(is_long ? "\"" : "");
  return number.size();
}

}  // namespace

void copy_json(simdjson::dom::element value, JsonWriter& json) {
  using Type = simdjson::dom::element_type;
  switch (value.type()) {
    case Type::ARRAY:
      json.begin_array();
      for (const simdjson::dom::element item : simdjson::dom::array(value)) copy_json(item, json);
      json.end_array();
      return;
    case Type::OBJECT:
      json.begin_object();
      for (const auto [key, member] : simdjson::dom::object(value)) copy_json(member, json.key(key));
      json.end_object();
      return;
    case Type::INT64:
      json.value(std::int64_t(value));
      return;
    case Type::UINT64:
      json.value(std::uint64_t(value));
      return;
    case Type::DOUBLE:
      json.value(double(value));
      return;
    case Type::STRING:
      json.value(std::string_view(value));
      return;
    case Type::BOOL:
      json.value(bool(value));
      return;
    case Type::NULL_VALUE:
      json.null();
      return;
  }
}

std::string json_text_of(simdjson::dom::element value, StringSink& scratch) {
  JsonWriter json(scratch, JsonStyle::trace);
  copy_json(value, json);
  return scratch.take();
}

std::string without_python_extensions(std::string_view json) {
  std::string out;
  for (bool in_string = false; !json.empty();) {
    const char c = json.front();
    if (in_string && c == '\\') {
      json.remove_prefix(copy_escape(json, out));
    } else if (!in_string && (c == '-' || (c >= '0' && c <= '9'))) {
      json.remove_prefix(copy_number(json, out));
    } else {
      in_string ^= c == '"';
      out += c;
      json.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace hccl_diag::serving
