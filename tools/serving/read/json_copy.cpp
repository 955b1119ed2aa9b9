#include "serving/read/json_copy.hpp"

namespace hccl_diag::serving {

void copy_json(simdjson::dom::element value, JsonWriter& json) {
  using Type = simdjson::dom::element_type;
  switch (value.type()) {
    case Type::ARRAY:
      json.begin_array();
      for (const simdjson::dom::element item : simdjson::dom::array(value)) copy_json(item, json);
      json.end_array();
      return;
    case Type::OBJECT:
      json.begin_object();
      for (const auto [key, member] : simdjson::dom::object(value)) copy_json(member, json.key(key));
      json.end_object();
      return;
    case Type::INT64:
      json.value(std::int64_t(value));
      return;
    case Type::UINT64:
      json.value(std::uint64_t(value));
      return;
    case Type::DOUBLE:
      json.value(double(value));
      return;
    case Type::STRING:
      json.value(std::string_view(value));
      return;
    case Type::BOOL:
      json.value(bool(value));
      return;
    case Type::NULL_VALUE:
      json.null();
      return;
  }
}

std::string json_text_of(simdjson::dom::element value, StringSink& scratch) {
  JsonWriter json(scratch, JsonStyle::trace);
  copy_json(value, json);
  return scratch.take();
}

}  // namespace hccl_diag::serving
