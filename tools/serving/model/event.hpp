#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/input/text.hpp"

namespace hccl_diag::serving {

/// The value of an event's attribute.
struct Value {
  enum class Kind : std::uint8_t { null, boolean, number, string, list, object };

  Kind kind = Kind::null;
  std::string_view text = "null";  ///< A string's content in UTF-8; valid JSON for every other kind.
  double number = 0;

  /// Also reads a string that holds a number, as the C++ recording wrapper writes them.
  std::optional<double> as_number() const;
};

struct Attribute {
  std::string_view key;
  Value value;
};

/// Returns `number` without its fraction, clamped to the range of the result.
std::int64_t saturated_integer(double number);

/// The elements of a list, with NaN for those that are not numbers. Empty for any other kind.
std::vector<double> numbers_of(const Value& list);

/// Returns `numbers_of` each row of a list of lists.
std::vector<std::vector<double>> rows_of(const Value& matrix);

/// The members of an object that are numbers.
std::vector<std::pair<std::string, double>> counts_of(const Value& object);

/// An index into `Recording::requests`.
using RequestId = std::uint32_t;

enum class Phase : std::uint8_t { unknown, prefill, decode };

/// A stretch of wall time, in microseconds since the Unix epoch.
struct Interval {
  double start = 0;
  double end = 0;

  double duration() const { return end - start; }
};

/// Converts as ms_service_profiler does. A double holds a present-day time only to the nearest 0.25 us.
inline double to_microseconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000.0; }

/// What a batch says about one of its requests, as in {"rid": "a", "iter": 0, "num_scheduled_tokens": 24}.
struct EntryFields {
  std::string_view json_before_id;  ///< The object's text on either side of the id, which is resolved later.
  std::string_view json_after_id;
  std::string_view req_id;
  std::optional<std::int64_t> iter;
  std::optional<std::int64_t> type;
  std::optional<std::int64_t> scheduled_tokens;
  std::optional<std::int64_t> drafted_tokens;
  bool on_other_dp_rank = false;
};

/// One request that an event names.
struct Entry {
  RequestId request = 0;
  const EntryFields* fields = nullptr;  ///< Null for a plain id.

  /// How many batches the request has been in before this one.
  std::optional<std::int64_t> iter() const {
    return fields == nullptr || fields->on_other_dp_rank ? std::nullopt : fields->iter;
  }

  Phase phase() const {
    if (fields == nullptr) return Phase::unknown;
    if (fields->type) return *fields->type == 0 ? Phase::prefill : *fields->type == 1 ? Phase::decode : Phase::unknown;
    if (fields->iter) return *fields->iter == 0 ? Phase::prefill : Phase::decode;
    return Phase::unknown;
  }
};

/// A span or, with no duration, an instant. Its views point into its recording's arenas.
struct Event : Interval {
  Interval wall_time;  ///< Dates are made from this. In a simulation, `start` and `end` are logical times.
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::string_view name;
  std::string_view domain;
  std::string_view batch_type;            ///< Empty when unknown.
  std::span<const Attribute> attributes;  ///< They have distinct keys, and exclude name, domain, type and rid.
  std::span<Entry> entries;               ///< From the attribute `rid`.
  std::uint32_t source = 0;               ///< This and `process` are indices into the recording's lists.
  std::uint32_t process = 0;
  bool has_name = true;   ///< It is true even if the recorded name is empty.
  bool has_list = false;  ///< Whether `rid` was a list, not a single id.

  /// Returns the attribute's value, or null if the attribute is missing or is JSON's null.
  const Value* find(std::string_view key) const {
    for (const Attribute& attribute : attributes) {
      if (attribute.key == key) return attribute.value.kind == Value::Kind::null ? nullptr : &attribute.value;
    }
    return nullptr;
  }

  std::optional<double> number(std::string_view key) const {
    const Value* value = find(key);
    return value == nullptr ? std::nullopt : value->as_number();
  }

  /// Returns the attribute's text, which is empty if the attribute is missing.
  std::string_view text(std::string_view key) const {
    const Value* value = find(key);
    return value == nullptr ? std::string_view{} : value->text;
  }

  /// The phase that `batch_type` names, or unknown for a mixed batch. SGLang writes these names in lower case.
  Phase stated_phase() const {
    if (equal_ignoring_case(batch_type, "prefill")) return Phase::prefill;
    return equal_ignoring_case(batch_type, "decode") ? Phase::decode : Phase::unknown;
  }

  std::size_t batch_size() const { return has_list ? entries.size() : 0; }

  /// Returns the request if the event names exactly one.
  std::optional<RequestId> sole_request() const {
    return entries.size() == 1 ? std::optional(entries.front().request) : std::nullopt;
  }

  bool in_kv_cache_domain() const { return domain == "KVCache" || domain == "Schedule.KVCache"; }
};

}  // namespace hccl_diag::serving
