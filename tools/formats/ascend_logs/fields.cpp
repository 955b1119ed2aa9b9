#include "formats/ascend_logs/fields.hpp"

#include <algorithm>
#include <charconv>

#include "job/job_assembly.hpp"

namespace hccl_diag::collectives::logs {
namespace {

std::string_view without_leading_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

/// `rest` follows a key.
std::string_view value_after_key(std::string_view rest) {
  const bool has_separator = rest.starts_with(':') || rest.starts_with('=');
  rest = without_leading_spaces(rest.substr(has_separator ? 1 : 0));
  if (rest.starts_with('[')) {
    int depth = 0;
    for (std::size_t at = 0; at < rest.size(); ++at) {
      if (rest[at] == '[') ++depth;
      if (rest[at] == ']' && --depth == 0) return rest.substr(1, at - 1);
    }
    return {};
  }
  if (!has_separator) return {};
  const std::size_t end = rest.find_first_of(",;) \n");
  if (end == std::string_view::npos && !rest.ends_with('.')) return {};
  rest = rest.substr(0, end);
  return rest.substr(0, rest.size() - (rest.ends_with('.') ? 1 : 0));
}

}  // namespace

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + mark.size());
}

std::string_view before(std::string_view text, std::string_view mark) { return text.substr(0, text.find(mark)); }

std::string_view field(std::string_view text, std::initializer_list<std::string_view> keys) {
  constexpr int most_tries = 16;
  for (const std::string_view key : keys) {
    std::size_t at = text.find(key);
    for (int tries = 0; at != std::string_view::npos && tries < most_tries; ++tries, at = text.find(key, at + 1)) {
      if (at != 0 && is_word_letter(text[at - 1])) continue;
      if (const std::string_view value = value_after_key(text.substr(at + key.size())); !value.empty()) return value;
    }
  }
  return {};
}

std::optional<std::uint64_t> leading_number(std::string_view text) {
  text = without_leading_spaces(text);
  std::uint64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
  return value;
}

std::optional<std::uint32_t> leading_id(std::string_view text) {
  const std::optional<std::uint64_t> number = leading_number(text);
  if (!number || *number >= max_world_size) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

std::vector<std::uint32_t> all_ids(std::string_view text) {
  std::vector<std::uint32_t> ids;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_digit(text[at]) || (at != 0 && is_digit(text[at - 1]))) continue;
    if (const auto id = leading_id(text.substr(at))) ids.push_back(*id);
  }
  return ids;
}

}  // namespace hccl_diag::collectives::logs
