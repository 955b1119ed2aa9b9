// Reads a large trace block by block. Each block is cut after an event, and parsed as an array of its own. The end of
// an event is guessed from "},{", and the parser checks the guess: a cut inside a string or a nested array leaves text
// that is not JSON. A block that the parser refuses is scanned byte by byte, which is slower.

#include <algorithm>
#include <array>
#include <cstring>

#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/json.hpp"
#include "io/input/text.hpp"
#include "io/output/utf8.hpp"

namespace hccl_diag {
namespace {

constexpr std::size_t max_event_bytes = 32 * mebibyte;
constexpr int guesses_per_block = 12;
constexpr std::string_view json_space = " \t\r\n";

/// Appends events, with quotes around each `ts` whose nanoseconds a double cannot hold.
void append_with_exact_times(std::string_view events, std::string& out) {
  constexpr std::string_view key = "\"ts\":";
  constexpr std::size_t most_whole_digits = 13;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  while (const void* found = ::memmem(events.data(), events.size(), key.data(), key.size())) {
    const auto* begin =
        std::find_if(static_cast<const char*>(found) + key.size(), events.end(), [](char c) { return c != ' '; });
    const auto* point = std::find_if_not(begin, events.end(), is_digit);
    if (point == events.end() || static_cast<std::size_t>(point - begin) <= most_whole_digits) break;
    const auto* end = *point == '.' ? std::find_if_not(point + 1, events.end(), is_digit) : point;
    if (end == events.end() || *end == 'e' || *end == 'E') break;
    out.append(events.begin(), begin).append(1, '"').append(begin, end).append(1, '"');
    events = {end, events.end()};
  }
  out.append(events);
}

std::string_view after_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(json_space), text.size()));
}

bool starts_with_any(std::string_view text, std::string_view characters) {
  return text.empty() || characters.find(text[0]) != std::string_view::npos;
}

/// Tells whether a quote ends an event's name, judging by the text `rest` that follows the quote.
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

struct ScannedEvents {
  std::string text;        ///< The opening bracket and the whole events after it, with their strings escaped.
  std::size_t used = 0;    ///< The offset in the input of the comma or bracket after those events, or 0.
  bool is_closed = false;  ///< True if the closing bracket follows them, and not a comma.
};

/// Walks a JSON array from its opening bracket. Profilers write users' names without escaping them, so control
/// characters and stray backslashes count as part of their string. So does a quote that valid JSON does not follow.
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

/// Reads a trace in blocks of whole events, so that memory does not grow with the file.
class TraceBlocks {
 public:
  TraceBlocks(const std::filesystem::path& path, const TraceVisitor& visitor)
      : path_(path), input_(path), visitor_(visitor) {}

  void visit_all() {
    read_more();
    if (pending_.find('\0') < 4) {  // UTF-16 is rare enough to be converted whole.
      pending_ = read_text(path_, gibibyte);
      at_end_ = true;
    }
    if (!skip_to_events()) return;
    for (; !at_end_ && !is_closed_; read_more()) {
      if (visit_up_to_a_cut(1) || visit_scanned() || visit_up_to_a_cut(guesses_per_block)) continue;
      if (pending_.size() > max_event_bytes) {
        fail("{}: is damaged, or has an event of more than {} MiB", path_.string(), max_event_bytes / mebibyte);
      }
    }
    if (!is_closed_ && !visit_up_to_the_closing_bracket(1)) visit_scanned();
    if (is_closed_ || visit_up_to_the_closing_bracket(guesses_per_block)) return visit_last_members();
    visit_up_to_a_cut(guesses_per_block);
    fail("{}: the JSON is cut short or damaged", path_.string());
  }

 private:
  /// Reads a mebibyte, or as much again as is pending, so that a very long event takes few attempts.
  void read_more() {
    const std::size_t held = pending_.size();
    const std::size_t wanted = std::max<std::size_t>(held, mebibyte);
    pending_.resize(held + wanted);
    pending_.resize(held + input_.read(pending_.data() + held, wanted));
    at_end_ = pending_.size() < held + wanted;
  }

  /// Drops the text before the array of events, and returns whether the visitor wants the events.
  bool skip_to_events() {
    const char first = trimmed(pending_).empty() ? '\0' : trimmed(pending_)[0];
    if (first == ',') {
      pending_[pending_.find(',')] = '[';
      if (visitor_.warn) visitor_.warn(fmt::format("{}: begins with a comma; read as a bracket", path_.string()));
    }
    const auto find_bracket = [&] { return pending_.find('[', first == '{' ? pending_.find("\"traceEvents\"") : 0); };
    while (first == '{' && find_bracket() == std::string::npos && !at_end_ && pending_.size() < max_event_bytes) {
      read_more();
    }
    const std::size_t bracket = first == '[' || first == ',' || first == '{' ? find_bracket() : std::string::npos;
    if (bracket == std::string::npos) fail("{}: is not a trace: it has no array of events", path_.string());
    is_object_ = first == '{';
    const bool goes_on = visit_members(pending_.substr(0, bracket) + "[]}");
    pending_.erase(0, bracket);
    return goes_on;
  }

  bool visit_members(std::string object) {
    return !is_object_ || !visitor_.members || visitor_.members(reader_.parse(std::move(object), path_));
  }

  void visit_last_members() {
    while (is_object_ && visitor_.members && !at_end_ && pending_.size() < max_event_bytes) read_more();
    visit_members("{\"traceEvents\":[]" + pending_);
  }

  /// `text` is an opening bracket and events. Visits them and returns true, unless they fail to parse.
  bool try_visit(std::string_view text) {
    std::string block;
    block.reserve(text.size() + text.size() / 16 + 1 + simdjson::SIMDJSON_PADDING);
    visitor_.exact_times ? append_with_exact_times(text, block) : static_cast<void>(block.append(text));
    block += ']';
    simdjson::dom::element events;
    try {
      events = reader_.parse(std::move(block), path_);
    } catch (const Error&) {
      return false;
    }
    for (const simdjson::dom::element event : simdjson::dom::array(events)) visitor_.event(event);
    return true;
  }

  /// Drops the events up to the comma or closing bracket at `place`.
  void pass(std::size_t place) {
    is_closed_ = pending_[place] == ']';
    is_closed_ ? pending_.erase(0, place + 1) : pending_.erase(1, place);
  }

  bool visit_up_to(std::size_t place) {
    if (!try_visit(std::string_view(pending_).substr(0, place))) return false;
    pass(place);
    return true;
  }

  bool visit_scanned() {
    const ScannedEvents scanned = scan_events(pending_);
    // A kernel's name may hold stray bytes that are text in no encoding.
    if (scanned.used == 0 || !(try_visit(scanned.text) || try_visit(valid_utf8(scanned.text)))) return false;
    pass(scanned.used);
    return true;
  }

  bool visit_up_to_a_cut(int guesses) {
    for (std::size_t brace = pending_.size(); guesses > 0;) {
      brace = pending_.rfind('{', brace - 1);
      if (brace == std::string::npos) break;
      const std::size_t comma = pending_.find_last_not_of(json_space, brace - 1);
      if (pending_[comma] != ',' || pending_[pending_.find_last_not_of(json_space, comma - 1)] != '}') continue;
      if (visit_up_to(comma)) return true;
      --guesses;
    }
    return false;
  }

  bool visit_up_to_the_closing_bracket(int guesses) {
    for (std::size_t bracket = pending_.size(); guesses > 0; --guesses) {
      bracket = pending_.rfind(']', bracket - 1);
      if (bracket == std::string::npos) break;
      if (visit_up_to(bracket)) return true;
    }
    return false;
  }

  const std::filesystem::path& path_;
  InputStream input_;
  const TraceVisitor& visitor_;
  JsonReader reader_;
  std::string pending_;  ///< An opening bracket, then the events not yet visited; once `is_closed_`, what follows them.
  bool at_end_ = false;
  bool is_object_ = false;
  bool is_closed_ = false;
};

}  // namespace

void read_trace(const std::filesystem::path& path, const TraceVisitor& visitor) {
  TraceBlocks(path, visitor).visit_all();
}

void for_each_trace_event(const std::filesystem::path& path, const std::function<void(simdjson::dom::element)>& visit) {
  read_trace(path, {.event = visit});
}

}  // namespace hccl_diag
