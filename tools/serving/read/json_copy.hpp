#pragma once

#include "io/input/json.hpp"
#include "io/output/json_writer.hpp"

namespace hccl_diag::serving {

void copy_json(simdjson::dom::element value, JsonWriter& json);

/// Returns the value as JSON in `JsonStyle::trace`, so that it can be copied into a trace. `scratch` is left empty.
std::string json_text_of(simdjson::dom::element value, StringSink& scratch);

}  // namespace hccl_diag::serving
