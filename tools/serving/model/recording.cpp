#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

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
