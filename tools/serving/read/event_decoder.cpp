#include "serving/read/event_decoder.hpp"

#include <algorithm>
#include <unordered_set>

#include "io/error.hpp"
#include "io/input/text.hpp"
#include "io/output/utf8.hpp"

namespace hccl_diag::serving {

/// Parses one message at a time. A result is valid until the next call.
class MessageParser {
 public:
  std::optional<simdjson::dom::element> parse_object(std::string_view text) {
    simdjson::dom::element root;
    if (strict_.parse(text.data(), text.size()).get(root) != simdjson::SUCCESS) {
      try {
        root = lenient_reader_.parse(without_python_extensions(valid_utf8(text)), {});
      } catch (const Error&) {
        return std::nullopt;
      }
    }
    return root.is_object() ? std::optional(root) : std::nullopt;
  }

  std::optional<simdjson::dom::element> parse_mstx(std::string_view message) {
    message = trimmed(message);
    std::string text(message);
    if (!message.starts_with('{') || !message.ends_with('}')) {
      if (text.ends_with(',')) text.pop_back();
      text = '{' + text + '}';
    }
    // Text that has real quotes may mean its carets literally.
    if (text.find('"') != std::string::npos) {
      if (const std::optional<simdjson::dom::element> object = parse_object(text)) return object;
    }
    std::ranges::replace(text, '^', '"');
    return parse_object(text);
  }

 private:
  simdjson::dom::parser strict_;
  JsonReader lenient_reader_;  ///< Python writes NaN and Infinity.
};

Value::Kind kind_of_json(simdjson::dom::element value) {
  using Kind = Value::Kind;
  if (value.is_number()) return Kind::number;
  if (value.is_array()) return Kind::list;
  if (value.is_object()) return Kind::object;
  return value.is_bool() ? Kind::boolean : Kind::null;
}

class EventDecoder::Implementation {
 public:
  explicit Implementation(EventFile& file) : file_(file), entry_decoder_(file) {}

  void add_slice(const Stamp& stamp, std::string_view name, std::string_view domain, std::string_view attributes) {
    Event& event = begin_event(stamp);
    event.name = shared_text(name);
    event.domain = shared_text(domain);
    if (!attributes.empty()) add_attributes(parser_.parse_object(attributes), event);
    end_event(event);
  }

  void add_mstx(const Stamp& stamp, std::string_view message) {
    Event& event = begin_event(stamp);
    const std::optional<simdjson::dom::element> object = parser_.parse_mstx(message);
    const std::optional<std::string_view> name = object ? json_text(*object, "name") : std::nullopt;
    event.has_name = name.has_value();
    event.name = shared_text(name.value_or(""));
    event.domain = shared_text(object ? json_text(*object, "domain").value_or("") : "");
    add_attributes(object, event);
    unpack_wrapped_attributes(event);
    end_event(event);
  }

 private:
  Event& begin_event(const Stamp& stamp) {
    attributes_.clear();
    Event& event = file_.events.emplace_back();
    static_cast<Interval&>(event) = event.wall_time = {stamp.time.start, std::max(stamp.time.start, stamp.time.end)};
    event.pid = stamp.pid;
    event.tid = stamp.tid;
    return event;
  }

  void end_event(Event& event) {
    drop_overridden_attributes();
    event.attributes = file_.arena.keep_all<Attribute>(attributes_);
  }

  void add_attributes(const std::optional<simdjson::dom::element>& object, Event& event) {
    if (!object) {
      ++file_.unreadable_messages;
      return;
    }
    for (const auto [key, value] : simdjson::dom::object(*object)) {
      if (key == "rid") {
        entry_decoder_.decode(value, event);
      } else if (key != "name" && key != "domain" && key != "type") {
        attributes_.push_back({file_.arena.keep(key), value_of(value)});
      }
    }
  }

  /// A new Python wrapper over an old library puts the attributes, as JSON, into the attribute `msg`.
  void unpack_wrapped_attributes(Event& event) {
    const auto wrapper = std::ranges::find(attributes_, std::string_view("msg"), &Attribute::key);
    if (wrapper == attributes_.end() || !wrapper->value.text.starts_with('{')) return;
    if (const std::optional<simdjson::dom::element> object = parser_.parse_mstx(wrapper->value.text)) {
      attributes_.erase(wrapper);
      add_attributes(object, event);
    }
  }

  /// If a key is repeated, its last value counts.
  void drop_overridden_attributes() {
    keys_.clear();
    for (const Attribute& attribute : attributes_) keys_.push_back(attribute.key);
    std::ranges::sort(keys_);
    if (std::ranges::adjacent_find(keys_) == keys_.end()) return;
    std::unordered_set<std::string_view> seen;
    std::ranges::reverse(attributes_);
    std::erase_if(attributes_, [&](const Attribute& attribute) { return !seen.insert(attribute.key).second; });
    std::ranges::reverse(attributes_);
  }

  Value value_of(simdjson::dom::element value) {
    if (value.is_string()) return {.kind = Value::Kind::string, .text = file_.arena.keep(std::string_view(value))};
    return {.kind = kind_of_json(value),
            .text = file_.arena.keep(json_text_of(value, scratch_)),
            .number = value.is_number() ? double(value) : 0};
  }

  /// Names and domains are few, so each is checked and stored once.
  std::string_view shared_text(std::string_view bytes) {
    if (const auto known = texts_.find(bytes); known != texts_.end()) return known->second;
    return texts_[file_.arena.keep(bytes)] = file_.arena.keep(valid_utf8(bytes));
  }

  EventFile& file_;
  MessageParser parser_;
  EntryDecoder entry_decoder_;
  std::unordered_map<std::string_view, std::string_view> texts_;
  std::vector<Attribute> attributes_;
  std::vector<std::string_view> keys_;
  StringSink scratch_;
};

EventDecoder::EventDecoder(EventFile& file) : implementation_(std::make_unique<Implementation>(file)) {}

EventDecoder::~EventDecoder() = default;

void EventDecoder::add_slice(const Stamp& stamp, std::string_view name, std::string_view domain,
                             std::string_view attributes) {
  implementation_->add_slice(stamp, name, domain, attributes);
}

void EventDecoder::add_mstx(const Stamp& stamp, std::string_view message) { implementation_->add_mstx(stamp, message); }

}  // namespace hccl_diag::serving
