#include "formats/flight_recorder/dump.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "formats/flight_recorder/pickle.hpp"
#include "io/error.hpp"
#include "io/input/json.hpp"
#include "io/input/text.hpp"
#include "job/job_assembly.hpp"
#include "job/period.hpp"

namespace hccl_diag::collectives {
namespace {

using simdjson::dom::element;

std::vector<element> items_in(std::optional<element> value) {
  std::vector<element> items;
  simdjson::dom::array array;
  if (!value || value->get(array) != simdjson::SUCCESS) return items;
  for (const element item : array) items.push_back(item);
  return items;
}

std::vector<std::pair<std::string_view, element>> members_in(std::optional<element> value) {
  std::vector<std::pair<std::string_view, element>> members;
  simdjson::dom::object object;
  if (!value || value->get(object) != simdjson::SUCCESS) return members;
  for (const auto [key, member] : object) members.emplace_back(key, member);
  return members;
}

std::string text_in(element value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? std::string(text) : simdjson::minify(value);
}

/// 0 for a number that is missing, or -1 as PyTorch writes for "none yet".
std::uint64_t count_in(element object, std::string_view key) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(json_integer(object, key).value_or(0), 0));
}

/// The runs of digits in "[0, 4]" or "send 0->3". Those that are too large for a rank become `no_rank`.
std::vector<Rank> ranks_named_in(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  std::vector<Rank> ranks;
  for (std::size_t at = text.find_first_of(digits); at < text.size(); at = text.find_first_of(digits, at)) {
    const std::size_t end = std::min(text.find_first_not_of(digits, at), text.size());
    const std::int64_t number = parse_integer(text.substr(at, end - at)).value_or(max_world_size);
    ranks.push_back(number < max_world_size ? static_cast<Rank>(number) : no_rank);
    at = end;
  }
  return ranks;
}

/// `name` is in lower case, without its backend and its underscores. The variants of an op have its name in theirs.
OpKind kind_named(std::string_view name) {
  using enum OpKind;
  // Only the uneven kinds fit where the ranks' sizes may differ by design.
  if (name.ends_with("uneven")) return name.find("gather") != std::string_view::npos ? all_gather_v : reduce_scatter_v;
  constexpr std::array<std::pair<std::string_view, OpKind>, 14> kinds = {{{"batch", batch_send_receive},
                                                                          {"send", send},
                                                                          {"recv", receive},
                                                                          {"barrier", barrier},
                                                                          {"alltoall", all_to_all_v},
                                                                          {"allreduce", all_reduce},
                                                                          {"allgatherv", all_gather_v},
                                                                          {"allgather", all_gather},
                                                                          {"reducescatterv", reduce_scatter_v},
                                                                          {"reducescatter", reduce_scatter},
                                                                          {"broadcast", broadcast},
                                                                          {"reduce", reduce},
                                                                          {"gather", gather},
                                                                          {"scatter", scatter}}};
  const auto* found =
      std::ranges::find_if(kinds, [&](const auto& kind) { return name.find(kind.first) != std::string_view::npos; });
  return found == kinds.end() ? unknown : found->second;
}

DataType type_named(std::string_view name) {
  using enum DataType;
  constexpr std::array<std::pair<std::string_view, DataType>, 12> types = {{{"Float", fp32},
                                                                            {"BFloat16", bfp16},
                                                                            {"Half", fp16},
                                                                            {"Double", fp64},
                                                                            {"Long", int64},
                                                                            {"Int", int32},
                                                                            {"Short", int16},
                                                                            {"Char", int8},
                                                                            {"Byte", uint8},
                                                                            {"Bool", uint8},
                                                                            {"Float8_e4m3fn", fp8e4m3},
                                                                            {"Float8_e5m2", fp8e5m2}}};
  const auto* found = std::ranges::find(types, name, [](const auto& type) { return type.first; });
  return found == types.end() ? other : found->second;
}

void read_size(element entry, Shape& shape) {
  // The side on which a rank has exactly one block. A gather's root and its other ranks list different tensors.
  using enum OpKind;
  if (shape.kind == barrier || shape.kind == gather || shape.kind == scatter) return;
  const std::string side = shape.kind == reduce_scatter ? "output" : "input";
  for (const element tensor : items_in(json_member(entry, side + "_sizes"))) {
    std::uint64_t elements = 1;
    for (const element extent : items_in(tensor))
      elements *= static_cast<std::uint64_t>(json_integer(extent).value_or(0));
    shape.count += elements;
  }
  const std::vector<element> types = items_in(json_member(entry, side + "_dtypes"));
  if (!types.empty()) shape.data_type = type_named(text_in(types.front()));
  shape.bytes = shape.count * size_of(shape.data_type);
}

bool is_set(element entry, std::string_view key) {
  const std::optional<element> value = json_member(entry, key);
  return value && text_in(*value) == "true";
}

Backend backend_of(element root, const std::vector<element>& entries) {
  if (entries.empty()) return Backend::other;
  const std::optional<std::string_view> title = json_text(entries.back(), "profiling_name");
  if (title && (title->empty() || title->starts_with("hccl:"))) return Backend::torch_npu;
  const auto is_of_torchcomms = [](element entry) {
    const std::optional<std::int64_t> id = json_integer(entry, "record_id");
    return id && id == json_integer(entry, "op_id") && json_text(entry, "state") == "scheduled";
  };
  if (members_in(json_member(root, "pg_status")).empty() && std::ranges::all_of(entries, is_of_torchcomms)) {
    return Backend::torchcomms;
  }
  return title && title->starts_with("gloo:") ? Backend::gloo : Backend::other;
}

Stack python_stack_of(element entry) {
  Stack stack;
  for (const element frame : items_in(json_member(entry, "frames"))) {
    const std::string_view file = json_text(frame, "filename").value_or("");
    if (!file.ends_with(".py") && !file.starts_with('<')) continue;
    stack.push_back({std::string(json_text(frame, "name").value_or("")), std::string(file),
                     static_cast<std::uint32_t>(count_in(frame, "line"))});
  }
  return stack;
}

/// The function of torch.distributed that made the entry, if its stack shows one.
std::string calling_function(element entry) {
  const std::vector<element> frames = items_in(json_member(entry, "frames"));
  if (frames.empty() || !json_text(frames.front(), "filename").value_or("").ends_with("distributed_c10d.py")) return {};
  const std::string name(json_text(frames.front(), "name").value_or(""));
  // These two take a list of tensors, whose sizes may differ.
  return name == "all_gather" || name == "reduce_scatter" ? name + "_v" : name;
}

/// Returns the entry's op name in the form that `kind_named` takes.
std::string op_name_of(element entry) {
  const std::string_view title = json_text(entry, "profiling_name").value_or("");
  std::string name = title.empty() ? calling_function(entry) : lower_case(title.substr(title.find(':') + 1));
  std::erase(name, '_');
  return name;
}

DumpEntry read_entry(element json, std::string group, Backend backend) {
  const std::string name = op_name_of(json);
  const std::string_view state = json_text(json, "state").value_or("");
  // torch_npu's op_id also counts the collectives that get no entry, as its groups' counts do.
  const std::uint64_t number = count_in(json, backend == Backend::torch_npu ? "op_id" : "seq_id");

  DumpEntry entry{.group = std::move(group),
                  .shape = {.kind = kind_named(name)},
                  .collective_number = std::max(count_in(json, "collective_seq_id"), number),
                  .message_number = std::max(count_in(json, "p2p_seq_id"), count_in(json, "seq_id")),
                  .created = count_in(json, "time_created_ns"),
                  .started_at = count_in(json, "time_discovered_started_ns"),
                  .completed_at = count_in(json, "time_discovered_completed_ns"),
                  .closes_batch = name == "coalesced" && backend != Backend::torch_npu,
                  .is_whole_batch = backend == Backend::torch_npu && name.ends_with("coalesced"),
                  .started = state == "started" || count_in(json, "time_discovered_started_ns") != 0,
                  .completed = state == "completed" || (only_retires(backend) && is_set(json, "retired"))};
  // An abort after the timeout releases an op, which then looks completed.
  const Time timeout = count_in(json, "timeout_ms") * millisecond;
  if (timeout != 0 && entry.completed_at >= entry.created + timeout) entry.completed = false;
  const bool is_flagged = is_set(json, "is_p2p");
  if (is_flagged && !is_point_to_point(entry.shape.kind)) entry.shape.kind = OpKind::unknown;
  entry.is_message = is_flagged || is_point_to_point(entry.shape.kind);
  const std::vector<Rank> ends = ranks_named_in(name);
  if (entry.is_message && ends.size() == 2) entry.shape.peer = ends[1];
  read_size(json, entry.shape);
  return entry;
}

/// A coalesced entry of torch_npu is a collective if that number rose, and else a batch of messages with unknown peers.
void sort_out_whole_batches(std::vector<DumpEntry>& entries) {
  std::map<std::string, DumpEntry> previous;
  for (DumpEntry& entry : entries) {
    const DumpEntry before = std::exchange(previous[entry.group], entry);
    if (!entry.is_whole_batch) continue;
    entry.is_whole_batch =
        entry.message_number > before.message_number || entry.collective_number <= before.collective_number;
    entry.is_message = entry.is_whole_batch;
    entry.shape = {.kind = entry.is_message ? OpKind::batch_send_receive : OpKind::unknown};
  }
}

/// Counts are listed under ids that only this rank uses, and only entries say which group an id is. But ids and numeric
/// names both count groups as they are made, so where each group has counts, their order pairs the rest.
void pair_ids_by_order(const std::vector<std::int64_t>& ids, const Dump& dump,
                       std::map<std::int64_t, std::string>& names_by_id) {
  std::map<std::int64_t, std::string> names;
  for (const auto& [name, group] : dump.groups) {
    if (const auto number = parse_integer(name.substr(name.find_last_not_of("0123456789") + 1));
        number && name.size() < 20) {
      names.emplace(*number, name);
    }
  }
  if (names.size() != dump.groups.size() || names.size() != ids.size()) return;
  std::map<std::int64_t, std::string> paired;
  for (auto id = ids.begin(); const auto& [number, name] : names) paired.emplace(*id++, name);
  if (std::ranges::includes(paired, names_by_id)) names_by_id = std::move(paired);
}

void read_counts(element root, std::map<std::int64_t, std::string> names_by_id, Dump& dump) {
  std::map<std::int64_t, DumpGroup::Counts> counts_by_id;
  for (const auto& [key, status] : members_in(json_member(root, "pg_status"))) {
    const std::optional<std::int64_t> id = parse_integer(key);
    if (id)
      counts_by_id[*id] = {count_in(status, "last_enqueued_collective"), count_in(status, "last_completed_collective")};
  }
  std::vector<std::int64_t> ids;
  ids.reserve(counts_by_id.size());
  for (const auto& [id, counts] : counts_by_id) ids.push_back(id);
  pair_ids_by_order(ids, dump, names_by_id);
  for (const auto& [id, name] : names_by_id) {
    if (counts_by_id.contains(id)) dump.groups[name].counts = counts_by_id[id];
  }
}

Dump read_dump(element root) {
  Dump dump;
  for (const auto& [name, config] : members_in(json_member(root, "pg_config"))) {
    const std::optional<element> ranks = json_member(config, "ranks");
    const DumpGroup group{std::string(json_text(config, "desc").value_or("")),
                          ranks_named_in(ranks ? text_in(*ranks) : "")};
    for (const Rank member : group.members) dump.least_world_size = std::max(dump.least_world_size, member + 1);
    // Gloo describes all its groups under the empty name, each overwriting the last.
    if (!name.empty()) dump.groups[std::string(name)] = group;
  }
  const std::vector<element> entries = items_in(json_member(root, "entries"));
  dump.backend = backend_of(root, entries);
  std::map<std::int64_t, std::string> names_by_id;
  for (const element entry : entries) {
    const std::vector<element> group = items_in(json_member(entry, "process_group"));
    const std::optional<std::int64_t> id = json_integer(entry, "pg_id");
    if (group.empty() && !id) fail("entry {} names no process group", dump.entries.size());
    const std::string name = group.empty() ? std::to_string(*id) : text_in(group.front());
    std::string& description = dump.groups[name].description;
    if (group.size() > 1 && description.empty()) description = text_in(group[1]);
    if (id) names_by_id[*id] = name;
    dump.entries.push_back(read_entry(entry, name, dump.backend));
    dump.omits_messages |=
        dump.backend == Backend::gloo && count_in(entry, "op_id") > count_in(entry, "collective_seq_id");
  }
  sort_out_whole_batches(dump.entries);
  if (!entries.empty()) {
    dump.last_stack = python_stack_of(entries.back());
    dump.has_lost_entries = count_in(entries.front(), "record_id") != 0;
  }
  read_counts(root, std::move(names_by_id), dump);
  return dump;
}

/// Puts the file's name before the cause of a failure.
template <class Work>
auto about_file(const std::filesystem::path& source, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", source.string(), error.what());
  }
}

}  // namespace

Dump parse_dump(std::string bytes, const std::filesystem::path& source) {
  if (bytes.empty()) fail("{}: is empty", source.string());
  // Stack traces are most of a dump, and of all but the last only the innermost frame is of use.
  if (starts_like_pickle(bytes)) bytes = about_file(source, [&] { return pickle_to_json(bytes, "frames"); });
  JsonReader reader;
  const element root = reader.parse(std::move(bytes), source);
  if (!json_member(root, "entries") && !json_member(root, "pg_config") && !json_member(root, "pg_status")) {
    fail("{}: is not a flight-recorder dump", source.string());
  }
  return about_file(source, [&] { return read_dump(root); });
}

}  // namespace hccl_diag::collectives
