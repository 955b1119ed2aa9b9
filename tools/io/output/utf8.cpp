#include "io/output/utf8.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace hccl_diag {
namespace {

char32_t code_point_of(std::string_view character) {
  char32_t code = static_cast<unsigned char>(character[0]) & (0x7Fu >> character.size());
  for (const char next : character.substr(1)) code = code << 6 | (static_cast<unsigned char>(next) & 0x3Fu);
  return code;
}

std::size_t width_of(std::string_view character) {
  if (character.size() == 1) return 1;
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(unicode);
  const int width = wcwidth(static_cast<wchar_t>(code_point_of(character)));
  uselocale(previous);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

/// Removes and returns the first character, or the first byte if that starts none.
std::string_view take_character(std::string_view& text) {
  const std::string_view character = text.substr(0, std::max<std::size_t>(utf8_character_size(text), 1));
  text.remove_prefix(character.size());
  return character;
}

}  // namespace

std::size_t utf8_character_size(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t size = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
  if (size == 0 || text.size() < size) return 0;
  for (const char next : text.substr(1, size - 1)) {
    if ((static_cast<unsigned char>(next) & 0xC0) != 0x80) return 0;
  }
  const char32_t code = code_point_of(text.substr(0, size));
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return overlong || surrogate || code > 0x10FFFF ? 0 : size;
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const bool valid = text[0] != '\0' && utf8_character_size(text) != 0;
    const std::string_view character = take_character(text);
    result += valid ? character : replacement_character;
  }
  return result;
}

std::u32string code_points(std::string_view text) {
  std::u32string result;
  while (!text.empty()) {
    const std::size_t size = utf8_character_size(text);
    const std::string_view character = take_character(text);
    result += size == 0 ? U'\uFFFD' : size == 1 ? static_cast<char32_t>(character[0]) : code_point_of(character);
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
