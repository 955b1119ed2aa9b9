#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

/// `content` is a JSON string without its quotes. Our JSON escapes only characters of ASCII.
void append_escaped_python_string(std::string_view content, std::string& out) {
  const char quote = content.find('\'') != content.npos && content.find('"') == content.npos ? '"' : '\'';
  out += quote;
  for (std::size_t at = 0; at < content.size(); ++at) {
    unsigned char c = content[at];
    if (c == '\\' && content[++at] == 'u') {
      std::from_chars(&content[at + 1], &content[at + 1] + 4, c, 16);
      at += 4;
    } else if (c == '\\') {
      c = content[at] == 'n' ? '\n' : content[at];
    }
    if (c >= ' ') {
      if (c == '\\' || c == static_cast<unsigned char>(quote)) out += '\\';
      out += static_cast<char>(c);
    } else {
      out += c == '\n' ? "\\n" : c == '\t' ? "\\t" : c == '\r' ? "\\r" : fmt::format("\\x{:02x}", c);
    }
  }
  out += quote;
}

/// Returns the position of the string's closing quote.
std::size_t append_python_string(std::string_view json, std::size_t opening, std::string& out) {
  bool is_plain = true;
  std::size_t closing = opening + 1;
  for (; json[closing] != '"'; ++closing) {
    if (json[closing] == '\'' || json[closing] == '\\') is_plain = false;
    if (json[closing] == '\\') ++closing;
  }
  const std::string_view content = json.substr(opening + 1, closing - opening - 1);
  if (is_plain) {
    ((out += '\'') += content) += '\'';
  } else {
    append_escaped_python_string(content, out);
  }
  return closing;
}

}  // namespace

Field count_field(std::optional<double> number) {
  if (number && std::trunc(*number) == *number && std::fabs(*number) < 1e15) return static_cast<std::int64_t>(*number);
  return number;
}

Field optional_text_field(std::string_view text) { return text.empty() ? Field() : Field(text); }

Field attribute_field(const Value* value, std::string& storage) {
  if (value == nullptr) return {};
  if (value->kind == Value::Kind::number) return count_field(value->number);
  if (value->kind == Value::Kind::string) return value->text;
  storage.clear();
  append_python_notation(value->text, storage);
  return storage;
}

void append_python_notation(std::string_view json, std::string& out) {
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') {
      at = append_python_string(json, at, out);
    } else if (c == 't' || c == 'f' || c == 'n') {
      const std::string_view word = c == 't' ? "True" : c == 'f' ? "False" : "None";
      out += word;
      at += word.size() - 1;
    } else {
      out += c;
      if (c == ',' || c == ':') out += ' ';
    }
  }
}

std::vector<Column> kv_columns() {
  using enum ColumnType;
  return {{"total_blocks", integer},     {"used_blocks", integer},  {"free_blocks", integer},
          {"blocks_allocated", integer}, {"blocks_freed", integer}, {"kvcache_usage_rate", real}};
}

std::array<Field, 6> kv_fields(const KvState& state) {
  return {count_field(state.total),     count_field(state.used),  count_field(state.free),
          count_field(state.allocated), count_field(state.freed), state.usage};
}

std::string as_file_name(std::string_view name) {
  constexpr std::size_t longest = 180;
  std::string file_name;
  for (const unsigned char c : name.substr(0, longest)) {
    const bool is_unsafe = c < ' ' || c == '/' || c == '\\' || (c == '.' && file_name.empty());
    file_name += is_unsafe ? '_' : static_cast<char>(c);
  }
  return file_name.empty() ? "_" : file_name;
}

std::string chart_time_sql(std::string_view column) {
  return fmt::format("substr({0}, 1, 19) || '.' || substr({0}, 21)", column);
}

}  // namespace hccl_diag::serving
