#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace hccl_diag::replay {

/// Keeps keys in order, and all 64 bits of an integer.
using Json = nlohmann::ordered_json;

class BadScenario : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One JSON object of a scenario. A value of the wrong type throws a `BadScenario` that names the line and the key.
class Fields {
 public:
  Fields(Json object, std::string where);

  bool has(const char* key) const { return find(key) != nullptr; }
  bool is_null(const char* key) const { return object_.contains(key) && object_.at(key).is_null(); }

  /// Cut to the width of `Number`, as a C assignment would.
  template <class Number = std::uint64_t>
  Number number(const char* key, Number fallback = 0) const {
    const Json* value = find(key);
    return value == nullptr ? fallback : static_cast<Number>(as_number(key, *value));
  }
  bool flag(const char* key, bool fallback = false) const;
  std::string text(const char* key, const std::string& fallback = "") const;

  /// Empty for a JSON null, which stands for a null pointer.
  std::optional<std::string> nullable_text(const char* key) const;

  std::vector<std::uint64_t> numbers(const char* key) const;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> pairs(const char* key) const;
  std::vector<Fields> objects(const char* key) const;

  [[noreturn]] void refuse(const std::string& problem) const;

 private:
  const Json* find(const char* key) const;
  const Json& list(const char* key) const;
  std::uint64_t as_number(const char* key, const Json& value) const;

  Json object_;
  std::string where_;
};

struct Scenario {
  Fields header;
  std::vector<Fields> steps;
};

Scenario read_scenario(const std::string& path);

/// The values that both sides spell as words.
std::uint8_t task_type_of(const Fields& step);
std::uint32_t chip_of(const Fields& step);

/// The C string of `text`, or null.
inline char* pointer_to(std::optional<std::string>& text) { return text ? text->data() : nullptr; }

}  // namespace hccl_diag::replay
