#include <iconv.h>

#include <cstdint>
#include <optional>

#include "support/saved_text/repair.hpp"
#include "support/saved_text/words.hpp"

namespace hccl_diag {
namespace {

using namespace std::string_view_literals;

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

/// Empty if none is declared. Templates declare Latin-1 whatever an editor then saves, so that counts as none.
std::string declared_encoding(std::string_view bytes) {
  if (!bytes.starts_with("<?xml")) return {};
  const std::string_view declaration = bytes.substr(0, bytes.substr(0, 200).find("?>")).substr(0, 200);
  const std::size_t quote = declaration.find_first_of("\"'", declaration.find("encoding"));
  if (quote == std::string_view::npos) return {};
  const std::string_view rest = declaration.substr(quote + 1);
  const std::string_view name = rest.substr(0, rest.find_first_of("\"'/"));
  for (const std::string_view ignored : {"ISO-8859-1", "latin1", "windows-1252"}) {
    if (equal_ignoring_case(name, ignored)) return {};
  }
  return std::string(name);
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  std::string copy(bytes);
  return converted_to_utf8(copy, "UTF-8").has_value();
}

std::string to_plain_utf8(std::string bytes, bool (*validate)(std::string_view)) {
  if (const char* encoding = wide_encoding(bytes)) {
    std::optional<std::string> text = converted_to_utf8(bytes, encoding);
    if (!text) throw MalformedText("starts as " + std::string(encoding) + " text, but is cut short or damaged");
    bytes = std::move(*text);
  }
  if (const std::size_t zero = bytes.find('\0'); zero != std::string::npos) {
    throw MalformedText("is not text, or is damaged: byte " + std::to_string(zero) + " is zero");
  }
  if (!validate(bytes)) {
    if (bytes.starts_with(utf8_mark)) throw MalformedText("starts as UTF-8 text, but is cut short or damaged");
    const std::string declared = declared_encoding(bytes);
    std::optional<std::string> text = declared.empty() ? std::nullopt : converted_to_utf8(bytes, declared.c_str());
    if (text && !text->starts_with("<?xml")) text.reset();  // It declares a wide encoding, but was saved narrow.
    if (!text && looks_chinese(bytes)) text = converted_to_utf8(bytes, "GB18030");
    if (!text) text = converted_to_utf8(bytes, "WINDOWS-1252");
    if (!text) throw MalformedText("is not text in UTF-8, UTF-16, GBK or Windows-1252");
    bytes = std::move(*text);
  }
  while (bytes.starts_with(utf8_mark)) bytes.erase(0, utf8_mark.size());
  unify_line_ends(bytes);
  return bytes;
}

}  // namespace hccl_diag
