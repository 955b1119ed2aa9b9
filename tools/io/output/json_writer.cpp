#include "io/output/json_writer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>

#include "io/output/utf8.hpp"

namespace hccl_diag {
namespace {

/// Whether any of eight bytes is a control character, a quote, a backslash or not ASCII.
bool has_special_byte(std::uint64_t bytes) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const std::uint64_t marks =
      bytes | (bytes - ones * ' ') | ((bytes ^ ones * '"') - ones) | ((bytes ^ ones * '\\') - ones);
  return (marks & ones * 0x80) != 0;
}

std::size_t plain_prefix_size(std::string_view text) {
  std::size_t size = 0;
  for (std::uint64_t bytes = 0; size + sizeof bytes <= text.size(); size += sizeof bytes) {
    std::memcpy(&bytes, text.data() + size, sizeof bytes);
    if (has_special_byte(bytes)) break;
  }
  for (; size < text.size(); ++size) {
    const auto byte = static_cast<unsigned char>(text[size]);
    if (byte < ' ' || byte >= 0x80 || byte == '"' || byte == '\\') break;
  }
  return size;
}

/// Writes the character that `text` starts with, and returns the number of bytes that it took.
std::size_t write_special(Sink& out, std::string_view text) {
  const auto byte = static_cast<unsigned char>(text[0]);
  if (byte >= 0x80) {
    const std::size_t size = utf8_character_size(text);
    out.write(size == 0 ? replacement_character : text.substr(0, size));
    return size == 0 ? 1 : size;
  }
  if (byte >= ' ' || byte == '\n') {
    out.put('\\');
    out.put(byte == '\n' ? 'n' : text[0]);
  } else {
    out.write(fmt::format("\\u{:04x}", byte));
  }
  return 1;
}

void write_escaped(Sink& out, std::string_view text) {
  while (true) {
    const std::size_t plain = plain_prefix_size(text);
    out.write(text.substr(0, plain));
    if (plain == text.size()) return;
    text.remove_prefix(plain + write_special(out, text.substr(plain)));
  }
}

}  // namespace

JsonWriter& JsonWriter::value(std::string_view text) {
  begin_value().put('"');
  if (style_ == JsonStyle::trace && (text == "ph" || text.ends_with("\"ph"))) {
    write_escaped(out_, text.substr(0, text.size() - 1));
    out_.write("\\u0068");
  } else {
    write_escaped(out_, text);
  }
  out_.put('"');
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  write_number(begin_value(), number);
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_.put(':');
  if (style_ == JsonStyle::indented) out_.put(' ');
  place_ = Place::after_key;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  begin_value().put(bracket);
  ++depth_;
  place_ = Place::at_start;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  --depth_;
  if (style_ == JsonStyle::indented && place_ == Place::after_value) new_line();
  out_.put(bracket);
  if (style_ == JsonStyle::indented && depth_ == 0) out_.put('\n');
  place_ = Place::after_value;
  return *this;
}

void JsonWriter::new_line() {
  out_.put('\n');
  for (int level = 0; level < depth_; ++level) out_.write("  ");
}

}  // namespace hccl_diag
