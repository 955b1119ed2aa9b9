#include "support/saved_text/repair.hpp"

#include <iconv.h>
#include <uchardet/uchardet.h>
#include <utf8.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>

// RapidJSON 1.1 adds to a null pointer before its first allocation, which clang's sanitizer would report.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include "support/saved_text/words.hpp"

namespace hccl_diag {
namespace {

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// Returns iconv's name for the encoding, or an empty string. uchardet is slow, and markup misleads it, so it gets only
/// 16 KiB of the words that are not ASCII. It gets them several times, because it ignores fewer than five characters.
std::string detect_encoding(std::string_view bytes) {
  constexpr std::size_t sample_bytes = 16 << 10;
  std::string sample;
  while (!bytes.empty() && sample.size() < sample_bytes) {
    const std::size_t end =
        std::min(bytes.find_first_of(" \n\","), bytes.size());  // No character contains these bytes.
    const std::string_view word = bytes.substr(0, end);
    if (!std::ranges::all_of(word, is_ascii)) sample.append(word.substr(0, sample_bytes)).push_back(' ');
    bytes.remove_prefix(std::min(end + 1, bytes.size()));
  }

  const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
  for (int pass = 0; pass < 8; ++pass) uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  return uchardet_get_charset(detector.get());
}

/// From a word or two uchardet can tell Latin letters from other scripts, but not one code page from its relatives: it
/// takes "µs" for IBM852 and "测试" for Arabic. So each family stands for the code page that our users' Windows saves.
std::string usual_relative_of(const std::string& detected) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return detected.starts_with(name); });
  };
  if (is_among({"UTF-", "BIG5", "SHIFT_JIS", "EUC-JP", "EUC-KR", "UHC"})) return detected;
  const bool is_other_script =
      is_among({"GB", "EUC-TW", "KOI8", "TIS", "IBM855", "IBM866", "MAC-CYRILLIC", "WINDOWS-1251", "WINDOWS-1253",
                "WINDOWS-1256", "ISO-8859-5", "ISO-8859-6", "ISO-8859-7"});
  return is_other_script ? "GB18030" : "WINDOWS-1252";
}

std::string convert_to_utf8(std::string& bytes, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw MalformedText("is text in " + encoding + ", which this system cannot convert; save it as UTF-8");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string text;
  std::string block(1 << 16, '\0');
  char* in = bytes.data();
  for (std::size_t in_left = bytes.size(); in_left > 0;) {
    char* out = block.data();
    std::size_t out_left = block.size();
    if (iconv(converter.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno != E2BIG) {
      throw MalformedText("starts as " + encoding + " text, but is cut short or damaged at byte " +
                          std::to_string(in - bytes.data()));
    }
    text.append(block.data(), out);
  }
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

/// Each open level takes memory, so a file of nothing but brackets must not be followed to its end.
constexpr std::size_t max_open_levels = 1000;

/// Copies each number digit for digit, writes null for NaN and Infinity, and stops the parser at too deep a level.
struct StrictJsonWriter : rapidjson::Writer<rapidjson::StringBuffer> {
  using Writer::Writer;

  bool is_too_deep() const { return level_stack_.GetSize() >= max_open_levels * sizeof(Level); }

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON calls these by their names.
  bool StartObject() { return !is_too_deep() && Writer::StartObject(); }
  bool StartArray() { return !is_too_deep() && Writer::StartArray(); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    const bool is_finite = std::string_view(text, size).find_first_of("NI") == std::string_view::npos;
    return is_finite ? RawValue(text, size, rapidjson::kNumberType) : Null();
  }
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace

bool is_utf8(std::string_view bytes) {
  // Most text is ASCII, which this shows eight bytes at a time. The library's check takes them one by one.
  constexpr std::uint64_t high_bits = 0x8080808080808080;
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    if ((word & high_bits) != 0) break;
  }
  return utf8::is_valid(bytes.begin(), bytes.end());
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (const char* at = text.begin();; ++at) {
    const char* invalid = utf8::find_invalid(at, text.end());
    for (; at != invalid; ++at) *at == '\0' ? result += replacement_character : result += *at;
    if (at == text.end()) return result;
    result += replacement_character;
  }
}

std::string to_plain_utf8(std::string bytes, bool (*validate)(std::string_view), const std::string& declared) {
  if (!validate(bytes))
    bytes = convert_to_utf8(bytes, declared.empty() ? usual_relative_of(detect_encoding(bytes)) : declared);
  if (bytes.find('\0') != std::string::npos) {
    throw MalformedText("is not text: it has zero bytes, as binary data and UTF-16 without a byte-order mark do");
  }
  while (bytes.starts_with(utf8_mark)) bytes.erase(0, utf8_mark.size());
  unify_line_ends(bytes);
  return bytes;
}

std::string to_strict_json(std::string_view text) {
  constexpr unsigned flags = rapidjson::kParseIterativeFlag | rapidjson::kParseCommentsFlag |
                             rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNanAndInfFlag |
                             rapidjson::kParseNumbersAsStringsFlag;
  if (trimmed(text).empty()) throw MalformedText("is empty");
  rapidjson::MemoryStream input(text.data(), text.size());
  rapidjson::StringBuffer output;
  StrictJsonWriter writer(output);
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(input, writer);

  const std::string_view strict(output.GetString(), output.GetSize());
  if (!strict.starts_with('{') && !strict.starts_with('[')) throw MalformedText("is not JSON");
  if (!result.IsError()) return std::string(strict);
  if (result.Code() == rapidjson::kParseErrorTermination) throw MalformedText("the JSON is nested too deeply");

  const std::string_view read = text.substr(0, input.Tell());
  const std::string_view rest = text.substr(read.size());
  if (trimmed(rest).empty()) throw MalformedText("the JSON is cut short");
  const bool is_typed_mark = rest.starts_with("“") || half_width(rest.substr(0, 3)).size() < rest.substr(0, 3).size();
  throw MalformedText(
      "is not valid JSON in line " + std::to_string(std::count(read.begin(), read.end(), '\n') + 1) + ": " +
      (is_typed_mark ? "it has curly quotes or full-width punctuation" : rapidjson::GetParseError_En(result.Code())));
}

}  // namespace hccl_diag
