#include "io/output/utf8.hpp"

#include <utf8.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace hccl_diag {
namespace {

std::size_t width_of(std::string_view character) {
  if (character.size() == 1) return 1;
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(unicode);
  const int width = wcwidth(static_cast<wchar_t>(utf8::unchecked::peek_next(character.begin())));
  uselocale(previous);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

/// Removes and returns the first character, or the first byte if `text` does not start with valid UTF-8.
std::string_view take_character(std::string_view& text) {
  const std::string_view character = text.substr(0, std::max<std::size_t>(utf8_character_size(text), 1));
  text.remove_prefix(character.size());
  return character;
}

}  // namespace

std::size_t utf8_character_size(std::string_view text) {
  const std::string_view longest = text.substr(0, 4);
  const char* end = longest.begin();
  if (utf8::find_invalid(longest.begin(), longest.end()) != longest.begin()) utf8::unchecked::next(end);
  return static_cast<std::size_t>(end - longest.begin());
}

std::u32string code_points(std::string_view text) {
  std::u32string result;
  while (!text.empty()) {
    const bool is_valid = utf8_character_size(text) != 0;
    const std::string_view character = take_character(text);
    result += is_valid ? static_cast<char32_t>(utf8::unchecked::peek_next(character.begin())) : U'\uFFFD';
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text));
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::string result;
  for (std::size_t used = 0; !text.empty();) {
    const std::string_view character = take_character(text);
    used += width_of(character);
    if (used >= width) break;
    result += character;
  }
  return result + "…";
}

}  // namespace hccl_diag
