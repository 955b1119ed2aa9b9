#include "serving/read/event_decoder.hpp"

namespace hccl_diag::serving {
namespace {

constexpr EntryFields id_only{.json_before_id = R"({"rid":)", .json_after_id = "}"};

}  // namespace

void EntryDecoder::decode(simdjson::dom::element rid, Event& event) {
  entries_.clear();
  event.has_list = rid.is_array();
  if (event.has_list) {
    for (const simdjson::dom::element item : simdjson::dom::array(rid)) add_entry(item, event.name);
  } else {
    add_entry(rid, event.name);
  }
  event.entries = file_.arena.keep_all<Entry>(entries_);
  file_.source.names_requests |= !rid.is_null();
}

void EntryDecoder::add_entry(simdjson::dom::element item, std::string_view event_name) {
  const std::optional<RequestId> id = id_of(json_member(item, "rid").value_or(item));
  if (!id) return;
  Entry& entry = entries_.emplace_back(Entry{.request = *id});
  if (!item.is_object()) return;
  const simdjson::dom::object object(item);
  if (object.size() == 1) {
    entry.fields = &id_only;
    return;
  }

  EntryFields fields = fields_of(object);
  if (const std::optional<std::int64_t> step_size = fields.iter ? std::nullopt : json_integer(item, "iter_size")) {
    const auto [steps, is_first] = steps_taken_.try_emplace({event_name, *id});
    if (!is_first) steps->second += static_cast<std::uint64_t>(*step_size);
    fields.iter = static_cast<std::int64_t>(steps->second);
  }
  if (fields.iter.value_or(0) < 0) fields.iter.reset();
  entry.fields = file_.arena.keep_all<EntryFields>({&fields, 1}).data();
}

std::optional<RequestId> EntryDecoder::id_of(simdjson::dom::element value) {
  std::string number;
  std::string_view text;
  if (value.is_string()) {
    text = plain_id(std::string_view(value));
  } else if (value.is_number()) {
    const std::optional<std::int64_t> integer = json_integer(value);
    text = number = integer ? std::to_string(*integer) : json_text_of(value, scratch_);
  }
  if (text.empty()) return std::nullopt;

  if (const auto known = id_numbers_.find(text); known != id_numbers_.end()) return known->second;
  const auto id = static_cast<RequestId>(file_.ids.size());
  id_numbers_.emplace(file_.ids.emplace_back(file_.arena.keep(text)), id);
  return id;
}

EntryFields EntryDecoder::fields_of(simdjson::dom::object object) {
  EntryFields fields;
  JsonWriter json(scratch_, JsonStyle::trace);
  json.begin_object();
  for (const auto [key, value] : object) {
    json.key(key);
    if (key == "rid" && fields.json_before_id.empty()) {
      json.begin_value();
      fields.json_before_id = file_.arena.keep(scratch_.take());
      continue;
    }
    copy_json(value, json);
    if (key == "iter") fields.iter = json_integer(value);
    if (key == "type") fields.type = json_integer(value);
    if (key == "num_scheduled_tokens" || key == "num_scheduled_tokens=") fields.scheduled_tokens = json_integer(value);
    if (key == "num_spec_output_tokens") fields.drafted_tokens = json_integer(value);
    if (key == "dp") fields.on_other_dp_rank = json_integer(value).value_or(0) != 0;
    if (key == "req_id" && !value.is_null()) {
      fields.req_id =
          file_.arena.keep(value.is_string() ? std::string(std::string_view(value)) : simdjson::minify(value));
    }
  }
  json.end_object();
  fields.json_after_id = file_.arena.keep(scratch_.take());
  return fields;
}

}  // namespace hccl_diag::serving
