#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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

}  // namespace hccl_diag::serving
