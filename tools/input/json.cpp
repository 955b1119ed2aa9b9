#include "input/json.hpp"

#include <algorithm>
#include <cmath>

#include "common/error.hpp"
#include "input/file.hpp"
#include "input/text.hpp"

namespace hccl_diag {
namespace {

/// The position after the string that opens at `at`, or npos if it never closes.
std::size_t end_of_json_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  return std::string_view::npos;
}

/// The position after the comment that opens at `at`; `at` itself if none does.
std::size_t end_of_json_comment(std::string_view text, std::size_t at) {
  if (text.substr(at).starts_with("//")) return std::min(text.find('\n', at), text.size());
  if (text.substr(at).starts_with("/*")) return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  return at;
}

/// Drops comments and trailing commas, and turns Python's non-finite numbers into null.
std::string strict_json(std::string_view text, const std::filesystem::path& source) {
  std::string strict;
  strict.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest[0] == '"') {
      const std::size_t end = end_of_json_string(text, at);
      if (end == std::string_view::npos) fail("{}: the JSON is cut short inside a string", source.string());
      strict += text.substr(at, end - at);
      at = end;
    } else if (const std::size_t end = end_of_json_comment(text, at); end != at) {
      strict += ' ';
      at = end;
    } else if (rest.starts_with("NaN") || rest.starts_with("Infinity") || rest.starts_with("-Infinity")) {
      strict += "null";
      at += rest[0] == 'N' ? 3 : rest.find('y') + 1;
    } else {
      if (rest[0] == '{' || rest[0] == '[') ++depth;
      if (rest[0] == '}' || rest[0] == ']') {
        --depth;
        const std::size_t previous = strict.find_last_not_of(" \t\n");
        if (previous != std::string::npos && strict[previous] == ',') strict[previous] = ' ';
      }
      strict += text[at++];
    }
  }
  const std::string_view content = trimmed(strict);
  if (content.empty()) fail("{}: is empty", source.string());
  if (content[0] != '{' && content[0] != '[') fail("{}: is not JSON", source.string());
  if (depth > 0) fail("{}: the JSON is cut short", source.string());
  return strict;
}

}  // namespace

simdjson::dom::element JsonReader::read(const std::filesystem::path& path, std::uint64_t max_bytes) {
  read_bytes(path, max_bytes, content_);
  return parse_content(path);
}

simdjson::dom::element JsonReader::parse(std::string text, const std::filesystem::path& source) {
  content_ = std::move(text);
  return parse_content(source);
}

simdjson::dom::element JsonReader::parse_content(const std::filesystem::path& source) {
  simdjson::dom::element root;
  simdjson::error_code error = simdjson::SUCCESS;
  if (parser_.max_depth() != max_json_depth + 1) error = parser_.allocate(content_.size(), max_json_depth + 1);
  if (error == simdjson::SUCCESS) error = parser_.parse(content_).get(root);
  if (error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR && error != simdjson::MEMALLOC) {
    content_ = strict_json(decode_text(std::move(content_), source), source);
    error = parser_.parse(content_).get(root);
  }
  if (error == simdjson::DEPTH_ERROR)
    fail("{}: is nested deeper than the limit of {} levels", source.string(), max_json_depth);
  if (error == simdjson::MEMALLOC) fail("{}: there is not enough memory to read it", source.string());
  if (error != simdjson::SUCCESS) fail("{}: is not valid JSON: {}", source.string(), simdjson::error_message(error));
  return root;
}

std::optional<double> json_real(simdjson::dom::element value) {
  if (double number = 0; value.get(number) == simdjson::SUCCESS) return number;
  if (std::string_view text; value.get(text) == simdjson::SUCCESS) return parse_real(trimmed(text));
  return std::nullopt;
}

std::optional<std::int64_t> json_integer(simdjson::dom::element value) {
  if (std::int64_t number = 0; value.get(number) == simdjson::SUCCESS) return number;
  if (std::string_view text; value.get(text) == simdjson::SUCCESS) return parse_integer(trimmed(text));
  const std::optional<double> real = json_real(value);
  if (real && std::trunc(*real) == *real && std::fabs(*real) < 0x1p63) return static_cast<std::int64_t>(*real);
  return std::nullopt;
}

std::optional<simdjson::dom::element> json_member(simdjson::dom::element object, std::string_view key) {
  if (simdjson::dom::element value; object[key].get(value) == simdjson::SUCCESS) return value;
  return std::nullopt;
}

std::optional<double> json_real(simdjson::dom::element object, std::string_view key) {
  const auto value = json_member(object, key);
  return value ? json_real(*value) : std::nullopt;
}

std::optional<std::int64_t> json_integer(simdjson::dom::element object, std::string_view key) {
  const auto value = json_member(object, key);
  return value ? json_integer(*value) : std::nullopt;
}

std::optional<std::string_view> json_text(simdjson::dom::element object, std::string_view key) {
  if (std::string_view text; object[key].get(text) == simdjson::SUCCESS) return text;
  return std::nullopt;
}

}  // namespace hccl_diag
