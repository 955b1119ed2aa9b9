#include "input/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/error.hpp"
#include "input/json.hpp"

namespace hccl_diag {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

std::optional<std::string> converted_to_utf8(std::string& bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text;
  std::string block(1 << 16, '\0');
  char* in = bytes.data();
  std::size_t in_left = bytes.size();
  for (bool advanced = true; advanced && in_left > 0;) {
    char* out = block.data();
    std::size_t out_left = block.size();
    iconv(converter, &in, &in_left, &out, &out_left);
    text.append(block.data(), out);
    advanced = out != block.data();
  }
  iconv_close(converter);
  return in_left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

/// From the byte-order mark, or from where the zero bytes of ASCII characters fall. Null for narrow text.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  const std::string_view start = bytes.substr(0, 512);
  std::size_t zeros[2] = {};
  for (std::size_t at = 0; at < start.size(); ++at) zeros[at % 2] += start[at] == '\0' ? 1 : 0;
  if (zeros[1] > start.size() / 8 + 4 * zeros[0]) return "UTF-16LE";
  if (zeros[0] > start.size() / 8 + 4 * zeros[1]) return "UTF-16BE";
  return nullptr;
}

/// Western text is often valid GBK too, but its accented letters stand alone, while the bytes of Chinese come in pairs.
bool looks_chinese(std::string_view bytes) {
  const auto high = [&](std::size_t at) { return at < bytes.size() && static_cast<unsigned char>(bytes[at]) >= 0x80; };
  std::ptrdiff_t balance = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (high(at)) balance += high(++at) ? 1 : -1;
  }
  return balance >= 0;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string decode_text(std::string bytes, const std::filesystem::path& source) {
  if (const char* encoding = wide_encoding(bytes)) {
    std::optional<std::string> text = converted_to_utf8(bytes, encoding);
    if (!text) fail("{}: starts as {} text, but is cut short or damaged", source.string(), encoding);
    bytes = std::move(*text);
  }
  if (const std::size_t zero = bytes.find('\0'); zero != std::string::npos) {
    fail("{}: is not text, or is damaged: byte {} is zero", source.string(), zero);
  }
  if (!simdjson::validate_utf8(bytes.data(), bytes.size())) {
    if (bytes.starts_with(utf8_mark)) fail("{}: starts as UTF-8 text, but is cut short or damaged", source.string());
    std::optional<std::string> text = looks_chinese(bytes) ? converted_to_utf8(bytes, "GB18030") : std::nullopt;
    if (!text) text = converted_to_utf8(bytes, "WINDOWS-1252");
    if (!text) fail("{}: is not text in UTF-8, UTF-16, GBK or Windows-1252", source.string());
    bytes = std::move(*text);
  }
  while (bytes.starts_with(utf8_mark)) bytes.erase(0, utf8_mark.size());
  unify_line_ends(bytes);
  return bytes;
}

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
