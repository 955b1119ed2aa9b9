#include "serving/model/recording.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/input/text.hpp"
#include "serving/model/event.hpp"

namespace hccl_diag::serving {
namespace {

/// The result is valid until the thread's next call.
template <class Container>
bool parse_nested(const Value& value, Container& container) {
  thread_local simdjson::dom::parser parser;
  return parser.parse(value.text.data(), value.text.size()).get(container) == simdjson::SUCCESS;
}

std::vector<double> numbers_in(simdjson::dom::array list) {
  std::vector<double> numbers;
  for (const simdjson::dom::element element : list) {
    double number = 0;
    numbers.push_back(element.get(number) == simdjson::SUCCESS ? number : std::numeric_limits<double>::quiet_NaN());
  }
  return numbers;
}

}  // namespace

std::optional<double> Value::as_number() const {
  if (kind == Kind::number) return number;
  return kind == Kind::string ? parse_real(text) : std::nullopt;
}

std::int64_t saturated_integer(double number) {
  constexpr double limit = 9.2e18;
  return std::isnan(number) ? 0 : static_cast<std::int64_t>(std::clamp(number, -limit, limit));
}

std::vector<double> numbers_of(const Value& list) {
  simdjson::dom::array elements;
  return parse_nested(list, elements) ? numbers_in(elements) : std::vector<double>{};
}

std::vector<std::vector<double>> rows_of(const Value& matrix) {
  std::vector<std::vector<double>> rows;
  simdjson::dom::array elements;
  if (!parse_nested(matrix, elements)) return rows;
  for (const simdjson::dom::element element : elements) {
    simdjson::dom::array row;
    rows.push_back(element.get(row) == simdjson::SUCCESS ? numbers_in(row) : std::vector<double>{});
  }
  return rows;
}

std::vector<std::pair<std::string, double>> counts_of(const Value& object) {
  std::vector<std::pair<std::string, double>> counts;
  simdjson::dom::object members;
  if (!parse_nested(object, members)) return counts;
  for (const auto [key, value] : members) {
    double count = 0;
    if (value.get(count) == simdjson::SUCCESS) counts.emplace_back(key, count);
  }
  return counts;
}

bool Recording::any_event_named(std::string_view name) const {
  return any_event([name](const Event& event) { return event.name == name; });
}

std::string Recording::key_of(const Event& event) const {
  std::string key;
  for (const Entry& entry : event.entries) {
    if (&entry != event.entries.data()) key += ',';
    key += requests[entry.request].text;
  }
  return key;
}

void Recording::append_requests_json(const Event& event, std::string& out) const {
  if (event.has_list) out += '[';
  for (const Entry& entry : event.entries) {
    if (&entry != event.entries.data()) out += ',';
    if (entry.fields != nullptr) out += entry.fields->json_before_id;
    out += requests[entry.request].json;
    if (entry.fields != nullptr) out += entry.fields->json_after_id;
  }
  if (event.has_list) out += ']';
}

}  // namespace hccl_diag::serving
