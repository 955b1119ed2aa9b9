#include "io/input/json.hpp"

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/text.hpp"
#include "support/saved_text/repair.hpp"

namespace hccl_diag {
namespace {

std::string strict_json(std::string_view text, const std::filesystem::path& source) {
  try {
    return to_strict_json(text);
  } catch (const MalformedText& problem) {
    fail("{}: {}", source.string(), problem.what());
  }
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

std::int64_t trace_nanoseconds(simdjson::dom::element microseconds) {
  constexpr std::int64_t limit = (std::int64_t{1} << 62) / 1000 - 1;
  if (std::string_view text; microseconds.get(text) == simdjson::SUCCESS) {
    const std::size_t point = std::min(text.find('.'), text.size());
    const std::optional<std::int64_t> whole = parse_integer(text.substr(0, point));
    const double fraction = point == text.size() ? 0 : parse_real(text.substr(point)).value_or(0);
    if (whole && *whole >= 0 && *whole < limit && text.find_first_of("eE") == std::string_view::npos) {
      return *whole * 1000 + std::llrint(fraction * 1000);
    }
  }
  const double value = std::fmin(std::fmax(json_real(microseconds).value_or(0), 0), static_cast<double>(limit));
  const auto whole = static_cast<std::int64_t>(value);
  return whole * 1000 + std::llrint((value - static_cast<double>(whole)) * 1000);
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
