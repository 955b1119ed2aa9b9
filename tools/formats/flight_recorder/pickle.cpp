#include "formats/flight_recorder/pickle.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <variant>
#include <vector>

#include "events/event.hpp"
#include "io/error.hpp"
#include "io/output/json_writer.hpp"

namespace hccl_diag::collectives {
namespace {

using ValueId = std::uint32_t;

struct Container {
  bool is_dict = false;
  std::vector<ValueId> items;  ///< A dict lists its keys and values in turn.
};
using PickledValue = std::variant<std::monostate, bool, std::int64_t, double, std::string_view, Container>;

/// Under the names that Python's pickletools gives them.
enum class Opcode : std::uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binbytes = 'B',
  short_binbytes = 'C',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  dict = 'd',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  list = 'l',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  short_binunicode = 0x8c,
  memoize = 0x94,
  frame = 0x95,
};
constexpr std::string_view opcodes_that_run_code = "PQRbcio\x81\x82\x83\x84\x92\x93";

/// The stack machine that a pickle is a program for.
class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : bytes_(bytes) {}

  ValueId run() {
    for (auto opcode = next_opcode(); opcode != Opcode::stop; opcode = next_opcode()) {
      if (!push_scalar(opcode) && !build_container(opcode) && !keep_books(opcode)) refuse(opcode);
      if (values_.size() > max_pickle_values || memo_.size() + marks_.size() > max_pickle_values) {
        fail("holds more than {} values, the limit for a pickle", max_pickle_values);
      }
      if (references_ > max_pickle_references) fail("holds more than {} references, the limit", max_pickle_references);
    }
    return top();
  }

  const std::vector<PickledValue>& values() const { return values_; }

 private:
  [[noreturn]] void malformed() const { fail("is not a valid pickle at offset {}", opcode_offset_); }

  [[noreturn]] void refuse(Opcode opcode) const {
    const bool runs_code = opcodes_that_run_code.find(static_cast<char>(opcode)) != std::string_view::npos;
    fail("has opcode {:#04x} at offset {}, which {}", static_cast<unsigned>(opcode), opcode_offset_,
         runs_code ? "would import or call Python code; only plain data is read" : "is not one of plain data");
  }

  std::string_view take(std::uint64_t count) {
    if (count > bytes_.size() - offset_) fail("is cut short");
    offset_ += count;
    return bytes_.substr(offset_ - count, count);
  }

  std::uint64_t take_unsigned(std::size_t size) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; const char byte : take(size)) {
      number |= std::uint64_t{static_cast<unsigned char>(byte)} << shift;
      shift += 8;
    }
    return number;
  }

  /// None for a number that needs more than 64 bits.
  PickledValue take_signed(std::size_t size) {
    if (size == 0) return std::int64_t{0};
    if (size > 8) {
      take(size);
      return {};
    }
    const std::size_t unused = 64 - 8 * size;
    return static_cast<std::int64_t>(take_unsigned(size) << unused) >> unused;
  }

  Opcode next_opcode() {
    opcode_offset_ = offset_;
    return static_cast<Opcode>(take_unsigned(1));
  }

  bool push(PickledValue value) {
    values_.push_back(std::move(value));
    return push_reference(static_cast<ValueId>(values_.size() - 1));
  }

  bool push_reference(ValueId id) {
    stack_.push_back(id);
    ++references_;
    return true;
  }

  ValueId top() const {
    if (stack_.empty()) malformed();
    return stack_.back();
  }

  std::vector<ValueId> pop(std::size_t count) {
    if (count > stack_.size()) malformed();
    std::vector<ValueId> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<ValueId> pop_to_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) malformed();
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  bool extend(bool is_dict, const std::vector<ValueId>& items) {
    auto* container = std::get_if<Container>(&values_[top()]);
    if (container == nullptr || container->is_dict != is_dict || (is_dict && items.size() % 2 != 0)) malformed();
    container->items.insert(container->items.end(), items.begin(), items.end());
    return true;
  }

  bool push_container(bool is_dict, const std::vector<ValueId>& items) {
    return push(Container{.is_dict = is_dict}) && extend(is_dict, items);
  }

  // Each of the next three returns whether the opcode is its own.
  // clang-format off
  bool push_scalar(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case none: return push({});
      case newtrue: case newfalse: return push(opcode == newtrue);
      case binint: return push(take_signed(4));
      case binint1: return push(static_cast<std::int64_t>(take_unsigned(1)));
      case binint2: return push(static_cast<std::int64_t>(take_unsigned(2)));
      case long1: return push(take_signed(take_unsigned(1)));
      case binfloat: return push(std::bit_cast<double>(__builtin_bswap64(take_unsigned(8))));
      case binunicode: case binstring: case binbytes: return push(take(take_unsigned(4)));
      case short_binunicode: case short_binstring: case short_binbytes: return push(take(take_unsigned(1)));
      default: return false;
    }
  }

  bool build_container(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case empty_list: case empty_tuple: case empty_dict: return push_container(opcode == empty_dict, {});
      case list: case tuple: case dict: return push_container(opcode == dict, pop_to_mark());
      case tuple1: return push_container(false, pop(1));
      case tuple2: return push_container(false, pop(2));
      case tuple3: return push_container(false, pop(3));
      case append: return extend(false, pop(1));
      case setitem: return extend(true, pop(2));
      case appends: case setitems: return extend(opcode == setitems, pop_to_mark());
      default: return false;
    }
  }

  bool keep_books(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case proto: case frame: take(opcode == proto ? 1 : 8); return true;
      case mark: marks_.push_back(stack_.size()); return true;
      case memoize: return remember(memo_.size());
      case binput: case long_binput: return remember(take_unsigned(opcode == binput ? 1 : 4));
      case binget: case long_binget: return recall(take_unsigned(opcode == binget ? 1 : 4));
      default: return false;
    }
  }
  // clang-format on

  bool remember(std::uint64_t key) {
    memo_.insert_or_assign(key, top());
    return true;
  }

  bool recall(std::uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) malformed();
    return push_reference(found->second);
  }

  std::string_view bytes_;
  std::size_t offset_ = 0;
  std::size_t opcode_offset_ = 0;
  std::size_t references_ = 0;
  std::vector<PickledValue> values_;
  std::vector<ValueId> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, ValueId> memo_;
};

class JsonTranscriber {
 public:
  JsonTranscriber(std::span<const PickledValue> values, std::string_view shortened, std::size_t budget)
      : values_(values), shortened_(shortened), budget_(budget) {}

  std::string transcribe(ValueId root) && {
    write(root, 0);
    return out_.take();
  }

 private:
  void spend(std::size_t bytes) {
    if (bytes > budget_) fail("stands for far more data than a dump holds");
    budget_ -= bytes;
  }

  std::string_view counted_text(std::string_view text) {
    constexpr std::size_t longest_escape = 6;
    const auto escapes = std::ranges::count_if(text, [](unsigned char c) { return c < ' ' || c > '~'; });
    spend(text.size() + longest_escape * static_cast<std::size_t>(escapes));
    return text;
  }

  void write(ValueId id, std::size_t depth, bool is_last = false) {
    constexpr std::size_t least_bytes_per_value = 8;
    spend(least_bytes_per_value);
    std::visit(Overloaded{[&](std::monostate) { json_.null(); },
                          [&](std::string_view text) { json_.value(counted_text(text)); },
                          [&](const Container& container) { write(container, depth + 1, is_last); },
                          [&](auto number) { json_.value(number); }},
               values_[id]);
  }

  void write(const Container& container, std::size_t depth, bool is_last = false) {
    if (depth > max_pickle_depth) fail("is nested more than {} deep, the limit for a pickle", max_pickle_depth);
    if (!container.is_dict) {
      json_.begin_array();
      for (const ValueId& item : container.items) write(item, depth, &item == &container.items.back());
      json_.end_array();
      return;
    }
    spend(container.items.size());
    json_.begin_object();
    for (std::size_t at = 0; at < container.items.size(); at += 2) {
      const PickledValue& key = values_[container.items[at]];
      const auto* text = std::get_if<std::string_view>(&key);
      const auto* number = std::get_if<std::int64_t>(&key);
      if (number == nullptr && text == nullptr) continue;
      json_.key(number == nullptr ? counted_text(*text) : std::to_string(*number));
      const auto* list = std::get_if<Container>(&values_[container.items[at + 1]]);
      if (!is_last && text != nullptr && !text->empty() && *text == shortened_ && list != nullptr && !list->is_dict &&
          !list->items.empty()) {
        write(Container{.items = {list->items.front()}}, depth + 1);
      } else {
        write(container.items[at + 1], depth);
      }
    }
    json_.end_object();
  }

  std::span<const PickledValue> values_;
  std::string_view shortened_;
  std::size_t budget_;
  StringSink out_;
  JsonWriter json_{out_};
};

}  // namespace

bool starts_like_pickle(std::string_view bytes) {
  return bytes.size() > 2 && static_cast<Opcode>(bytes[0]) == Opcode::proto && bytes[1] >= 2 && bytes[1] <= 5;
}

std::string pickle_to_json(std::string_view bytes, std::string_view shortened) {
  constexpr std::size_t largest_growth = 256;
  Unpickler unpickler(bytes);
  ValueId root = unpickler.run();
  if (const auto* inner = std::get_if<std::string_view>(&unpickler.values()[root])) {
    if (inner->starts_with('{')) return std::string(*inner);
    if (starts_like_pickle(*inner)) root = (unpickler = Unpickler(*inner)).run();
  }
  const std::size_t budget = std::min(max_pickle_json_bytes, largest_growth * bytes.size());
  return JsonTranscriber(unpickler.values(), shortened, budget).transcribe(root);
}

}  // namespace hccl_diag::collectives
