#include "formats/profiler_trace/arguments.hpp"

#include <algorithm>
#include <array>

#include "formats/ascend/vocabulary.hpp"
#include "io/input/text.hpp"
#include "job/job_assembly.hpp"

namespace hccl_diag::collectives::profiler_trace {
namespace {

using simdjson::dom::element;

/// PyTorch names a type in one way for collectives, and as C++ does for operators.
DataType torch_type_named(std::string_view name) {
  using enum DataType;
  constexpr std::array<std::pair<std::string_view, DataType>, 16> types = {{{"Float", fp32},
                                                                            {"BFloat16", bfp16},
                                                                            {"Half", fp16},
                                                                            {"Double", fp64},
                                                                            {"Long", int64},
                                                                            {"long int", int64},
                                                                            {"Int", int32},
                                                                            {"Short", int16},
                                                                            {"short int", int16},
                                                                            {"Char", int8},
                                                                            {"signed char", int8},
                                                                            {"Byte", uint8},
                                                                            {"unsigned char", uint8},
                                                                            {"Bool", uint8},
                                                                            {"Float8_e4m3fn", fp8e4m3},
                                                                            {"Float8_e5m2", fp8e5m2}}};
  if (name.starts_with("c10::")) name.remove_prefix(5);
  const auto* found =
      std::ranges::find_if(types, [&](const auto& type) { return equal_ignoring_case(type.first, name); });
  return found == types.end() ? other : found->second;
}

Rank valid_rank(std::optional<std::int64_t> number) {
  return number && *number >= 0 && *number < max_world_size ? static_cast<Rank>(*number) : no_rank;
}

std::optional<element> item_of(std::optional<element> list, std::size_t index) {
  element item;
  return list && list->at(index).get(item) == simdjson::SUCCESS ? std::optional(item) : std::nullopt;
}

std::string written(element value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? std::string(text) : simdjson::minify(value);
}

/// The elements of a tensor with these dimensions, or of a list of such tensors.
std::uint64_t elements_in(element dimensions) {
  simdjson::dom::array list;
  if (dimensions.get(list) != simdjson::SUCCESS) return 0;
  std::uint64_t product = 1;
  std::uint64_t sum = 0;
  for (const element item : list) {
    sum += elements_in(item);
    product *= static_cast<std::uint64_t>(std::max<std::int64_t>(json_integer(item).value_or(0), 0));
  }
  return sum + product;
}

std::vector<Rank> evenly_spaced(Rank first, std::int64_t stride, std::uint32_t size) {
  std::vector<Rank> members;
  if (stride <= 0 || stride >= max_world_size || first + stride * (size - std::int64_t{1}) >= max_world_size) return {};
  for (std::uint32_t index = 0; index < size; ++index) members.push_back(static_cast<Rank>(first + index * stride));
  return members;
}

/// From "[0, 1, 2]". Of a list that is shortened by "...", only an evenly spaced one can be restored.
std::vector<Rank> members_listed(std::string_view list, std::uint32_t size) {
  std::vector<Rank> members;
  for (std::size_t at = 0; (at = list.find_first_of("0123456789", at)) != std::string_view::npos;) {
    const std::size_t end = list.find_first_not_of("0123456789", at);
    members.push_back(valid_rank(parse_integer(list.substr(at, end - at))));
    if (members.back() == no_rank) return {};
    at = end;
  }
  if (list.find("...") == std::string_view::npos) return members;
  if (members.size() < 3 || members.size() > size) return {};
  std::vector<Rank> all = evenly_spaced(members[0], std::int64_t{members[1]} - members[0], size);
  const bool fits =
      !all.empty() && all.back() == members.back() && std::equal(members.begin(), members.end() - 1, all.begin());
  return fits ? all : std::vector<Rank>();
}

void set_members(ProcessGroup& group, std::optional<std::int64_t> size, std::optional<element> list) {
  if (size && *size > 0 && *size <= max_world_size) group.size = static_cast<std::uint32_t>(*size);
  if (list && group.members.empty()) group.members = members_listed(written(*list), group.size);
  if (!group.members.empty()) group.size = static_cast<std::uint32_t>(group.members.size());
}

}  // namespace

void Arguments::complete_from(const Arguments& other) {
  if (sequence == no_sequence) sequence = other.sequence;
  if (elements == 0) elements = other.elements;
  if (group == no_group) group = other.group;
  if (peer == no_rank) std::tie(peer, is_peer_global) = std::pair(other.peer, other.is_peer_global);
  if (tag == no_tag) tag = other.tag;
  if (kind == OpKind::unknown) kind = other.kind;
  if (data_type == DataType::other) data_type = other.data_type;
}

bool is_communication_kernel(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("hccl") ||
         name.starts_with("hcom_") || name.find("ncclKernel") != std::string_view::npos ||
         name.find("ncclDevKernel") != std::string_view::npos;
}

OpKind ArgumentReader::kind_named(std::string_view name) {
  name = name.substr(0, name.find_first_of("( "));
  if (const auto found = kinds_.find(name); found != kinds_.end()) return found->second;
  OpKind kind = op_kind_named(name);
  const bool is_batch =
      name.find("SendRecv") != std::string_view::npos || (kind == OpKind::unknown && name.ends_with("coalesced"));
  if (is_batch) kind = OpKind::batch_send_receive;
  constexpr std::size_t most_remembered = 1024;
  if (kinds_.size() < most_remembered) kinds_.emplace(name, kind);
  return kind;
}

std::uint32_t ArgumentReader::group_named(std::string_view name) {
  if (const auto found = group_indices_.find(name); found != group_indices_.end()) return found->second;
  groups_.push_back({std::string(name)});
  return group_indices_[std::string(name)] = static_cast<std::uint32_t>(groups_.size() - 1);
}

void ArgumentReader::describe_group(ProcessGroup& group, element args) {
  set_members(group, json_integer(args, "Group size"), json_member(args, "Process Group Ranks"));
  const Rank first = valid_rank(json_integer(args, "Global rank start"));
  if (group.members.empty() && first != no_rank) {
    group.members = evenly_spaced(first, json_integer(args, "Global rank stride").value_or(0), group.size);
  }
}

void ArgumentReader::add_group(element config) {
  std::optional<element> name = json_member(config, "pg_name");
  if (!name) name = json_member(config, "uid");
  if (!name) return;
  set_members(groups_[group_named(written(*name))], json_integer(config, "pg_size"), json_member(config, "ranks"));
}

Arguments ArgumentReader::of_collective(element args) {
  const std::optional<std::string_view> name = json_text(args, "Collective name");
  if (!name) return {};
  Arguments call{.kind = kind_named(*name), .data_type = torch_type_named(json_text(args, "dtype").value_or(""))};
  if (const auto number = json_integer(args, "Seq"); number && *number >= 0) call.sequence = *number;
  for (const char* key : {"In msg nelems", "Out msg nelems"}) {
    if (call.elements == 0) call.elements = std::max<std::int64_t>(json_integer(args, key).value_or(0), 0);
  }
  std::optional<element> group = json_member(args, "Process Group Name");
  if (!group) group = json_member(args, "Process Group ID");
  if (group) {
    call.group = group_named(written(*group));
    if (groups_[call.group].members.empty()) describe_group(groups_[call.group], args);
  }
  if (call.kind == OpKind::send || call.kind == OpKind::receive) {
    call.peer = valid_rank(json_integer(args, call.kind == OpKind::send ? "Dst Rank" : "Src Rank"));
    call.is_peer_global = call.peer != no_rank;
    if (!call.is_peer_global) call.peer = valid_rank(json_integer(args, "Rank"));
  }
  return call;
}

Arguments ArgumentReader::of_range(std::string_view name, element args) {
  Arguments call{.kind = kind_named(name)};
  if (const auto dimensions = item_of(json_member(args, "Input Dims"), 0)) call.elements = elements_in(*dimensions);
  if (const auto type = item_of(json_member(args, "Input type"), 0)) call.data_type = torch_type_named(written(*type));
  if (name == "c10d::send" || name == "c10d::recv_") {
    // Their arguments are the tensors, the group, the peer and the tag.
    const std::optional<element> inputs = json_member(args, "Concrete Inputs");
    if (const auto peer = item_of(inputs, 2)) call.peer = valid_rank(json_integer(*peer));
    if (const auto tag = item_of(inputs, 3)) call.tag = static_cast<std::int32_t>(json_integer(*tag).value_or(no_tag));
  }
  return call;
}

}  // namespace hccl_diag::collectives::profiler_trace
