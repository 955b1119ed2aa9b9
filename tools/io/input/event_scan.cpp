#include "io/input/event_scan.hpp"

#include <algorithm>
#include <array>

namespace hccl_diag {
namespace {

std::string_view after_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

bool starts_with_any(std::string_view text, std::string_view characters) {
  return text.empty() || characters.find(text[0]) != std::string_view::npos;
}

/// Whether an event's name can end at a quote that `rest` follows.
bool ends_name(std::string_view rest) {
  constexpr std::array<std::string_view, 12> keys = {"pid",  "tid", "ph", "cat", "ts",    "dur",
                                                     "args", "id",  "s",  "bp",  "cname", "tts"};
  rest = after_space(rest);
  if (rest.starts_with('}')) return starts_with_any(after_space(rest.substr(1)), ",]");
  if (!rest.starts_with(',')) return false;
  rest = after_space(rest.substr(1));
  return rest.starts_with('"') && std::ranges::any_of(keys, [&](std::string_view key) {
           return rest.substr(1).starts_with(key) && rest.substr(1 + key.size()).starts_with("\":");
         });
}

/// Copies the string that opens at `at`, and returns the place of its closing quote.
std::size_t copy_string(std::string_view text, std::size_t at, bool is_name, std::string& out) {
  out += '"';
  for (++at; at < text.size(); ++at) {
    const char c = text[at];
    const std::string_view rest = text.substr(at + 1);
    if (c == '"' && (is_name ? ends_name(rest) : starts_with_any(after_space(rest), ":,]}"))) break;
    if (c == '\\' && !rest.empty() && starts_with_any(rest, "\"\\/bfnrtu")) {
      out.append(text.substr(at++, 2));
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  out += '"';
  return at;
}

}  // namespace

ScannedEvents scan_events(std::string_view array) {
  ScannedEvents scanned;
  std::size_t whole = 0;
  std::size_t depth = 0;
  bool name_follows = false;
  for (std::size_t at = 0; at < array.size() && !scanned.is_closed; ++at) {
    const char c = array[at];
    if (c == '"') {
      const bool is_name = name_follows;
      name_follows = depth == 2 && array.substr(at).starts_with("\"name\":");
      at = copy_string(array, at, is_name, scanned.text);
      continue;
    }
    name_follows = name_follows && (c == ':' || c == ' ');
    if (c == '[' || c == '{') ++depth;
    if (depth == 1 && (c == ',' || c == ']')) {
      whole = scanned.text.size();
      scanned.used = at;
      scanned.is_closed = c == ']';
    }
    if (c == ']' || c == '}') --depth;
    scanned.text += c;
  }
  scanned.text.resize(whole);
  return scanned;
}

}  // namespace hccl_diag
