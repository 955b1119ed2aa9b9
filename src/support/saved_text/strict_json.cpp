#include <algorithm>

#include "support/saved_text/repair.hpp"
#include "support/saved_text/words.hpp"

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

}  // namespace

std::string to_strict_json(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest[0] == '"') {
      const std::size_t end = end_of_json_string(text, at);
      if (end == std::string_view::npos) throw MalformedText("the JSON is cut short inside a string");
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
  if (content.empty()) throw MalformedText("is empty");
  if (content[0] != '{' && content[0] != '[') throw MalformedText("is not JSON");
  if (depth > 0) throw MalformedText("the JSON is cut short");
  return strict;
}

}  // namespace hccl_diag
