// A block of the file is cut after an event, and parsed as an array of its own. Where an event ends is guessed from
// "},{" and proved by the parser: a cut inside a string or a nested array leaves text that is not JSON.

#include <algorithm>

#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/json.hpp"
#include "io/input/text.hpp"

namespace hccl_diag {
namespace {

constexpr std::size_t max_event_bytes = 32 * mebibyte;
constexpr int guesses_per_block = 12;
constexpr std::string_view json_space = " \t\r\n";

class TraceBlocks {
 public:
  using Visit = std::function<void(simdjson::dom::element)>;

  TraceBlocks(const std::filesystem::path& path, const Visit& visit) : path_(path), input_(path), visit_(visit) {}

  void visit_all() {
    read_more();
    if (pending_.find('\0') < 4) {  // UTF-16 is rare enough to be converted whole.
      pending_ = read_text(path_, gibibyte);
      at_end_ = true;
    }
    skip_to_events();
    for (; !at_end_; read_more()) {
      if (!visit_up_to_a_cut() && pending_.size() > max_event_bytes) {
        fail("{}: is damaged, or has an event of more than {} MiB", path_.string(), max_event_bytes / mebibyte);
      }
    }
    if (visit_up_to_the_closing_bracket()) return;
    visit_up_to_a_cut();
    fail("{}: the JSON is cut short or damaged", path_.string());
  }

 private:
  /// Doubles what is held while no cut is found.
  void read_more() {
    const std::size_t held = pending_.size();
    const std::size_t wanted = std::max<std::size_t>(held, mebibyte);
    pending_.resize(held + wanted);
    pending_.resize(held + input_.read(pending_.data() + held, wanted));
    at_end_ = pending_.size() < held + wanted;
  }

  void skip_to_events() {
    const std::string_view text = trimmed(pending_);
    const std::size_t key = text.starts_with('[')   ? 0
                            : text.starts_with('{') ? pending_.find("\"traceEvents\"")
                                                    : std::string::npos;
    const std::size_t bracket = pending_.find('[', key);
    if (bracket == std::string::npos) fail("{}: is not a trace: it has no array of events", path_.string());
    pending_.erase(0, bracket);
  }

  /// Visits the events in the first `size` bytes, if those are whole events.
  bool try_visit(std::size_t size) {
    std::string block;
    block.reserve(size + 1 + simdjson::SIMDJSON_PADDING);
    block.append(pending_, 0, size) += ']';
    simdjson::dom::element events;
    try {
      events = reader_.parse(std::move(block), path_);
    } catch (const Error&) {
      return false;
    }
    for (const simdjson::dom::element event : simdjson::dom::array(events)) visit_(event);
    return true;
  }

  bool visit_up_to_a_cut() {
    std::size_t brace = pending_.size();
    for (int guesses = 0; guesses < guesses_per_block;) {
      brace = pending_.rfind('{', brace - 1);
      if (brace == std::string::npos) break;
      const std::size_t comma = pending_.find_last_not_of(json_space, brace - 1);
      if (pending_[comma] != ',' || pending_[pending_.find_last_not_of(json_space, comma - 1)] != '}') continue;
      if (try_visit(comma)) {
        pending_.erase(1, comma);
        return true;
      }
      ++guesses;
    }
    return false;
  }

  bool visit_up_to_the_closing_bracket() {
    std::size_t bracket = pending_.size();
    for (int guesses = 0; guesses < guesses_per_block; ++guesses) {
      bracket = pending_.rfind(']', bracket - 1);
      if (bracket == std::string::npos) break;
      if (try_visit(bracket)) return true;
    }
    return false;
  }

  const std::filesystem::path& path_;
  InputStream input_;
  const Visit& visit_;
  JsonReader reader_;
  std::string pending_;  ///< An opening bracket, then the events not yet visited.
  bool at_end_ = false;
};

}  // namespace

void for_each_trace_event(const std::filesystem::path& path, const std::function<void(simdjson::dom::element)>& visit) {
  TraceBlocks(path, visit).visit_all();
}

}  // namespace hccl_diag
