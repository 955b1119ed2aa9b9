#include "support/saved_text/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hccl_diag {
namespace {

using namespace std::string_view_literals;

char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto visible = [](char c) { return c > ' ' && c < '\x7f'; };
  for (std::size_t before = 0; !text.empty() && before != text.size();) {
    if (visible(text.front()) && visible(text.back())) break;
    before = text.size();
    for (const std::string_view space : {" "sv, "\t"sv, "\n"sv, "\r"sv, "\u00A0"sv, "\u3000"sv, utf8_mark}) {
      while (text.starts_with(space)) text.remove_prefix(space.size());
      while (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string half_width(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const bool wide = text.substr(0, 3) >= "！" && text.substr(0, 3) <= "～" && text.size() >= 3;
    result += wide ? static_cast<char>(((text[1] & 1) << 6 | (text[2] & 0x3F)) + 0x20) : text[0];
    text.remove_prefix(wide ? 3 : 1);
  }
  return result;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), lower_letter);
  return lower;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower_letter(x) == lower_letter(y); });
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(text); }

std::optional<double> parse_real(std::string_view text) {
  const std::optional<double> number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

}  // namespace hccl_diag
