#include "formats/ascend/vocabulary.hpp"

#include "io/input/text.hpp"

namespace hccl_diag::collectives {
namespace {

template <class Enum>
Enum value_named(std::string_view name, std::size_t value_count, Enum otherwise) {
  for (std::size_t value = 0; value < value_count; ++value) {
    if (equal_ignoring_case(name, name_of(static_cast<Enum>(value)))) return static_cast<Enum>(value);
  }
  return otherwise;
}

}  // namespace

OpKind op_kind_named(std::string_view type) {
  std::string letters = lower_case(type);
  std::erase(letters, '_');
  OpKind longest = letters.find("recv") == std::string::npos ? OpKind::unknown : OpKind::receive;
  std::size_t longest_size = 0;
  for (std::uint32_t command = 1; command <= static_cast<std::uint32_t>(OpKind::barrier); ++command) {
    const std::string name = lower_case(name_of(kind_of_command(command)));
    if (name.size() <= longest_size || name == "unknown" || letters.find(name) == std::string::npos) continue;
    longest = kind_of_command(command);
    longest_size = name.size();
  }
  return longest;
}

std::uint32_t blocks_moved(OpKind kind, std::uint32_t comm_size) {
  const bool one_per_peer = kind == OpKind::all_gather || kind == OpKind::reduce_scatter || kind == OpKind::all_to_all;
  return one_per_peer && comm_size > 1 ? comm_size - 1 : 1;
}

DataType data_type_named(std::string_view name) {
  if (name == "BFP16") return DataType::bfp16;
  return value_named(name, static_cast<std::size_t>(DataType::fp8e8m0) + 1, DataType::other);
}

Link link_named(std::string_view name) {
  if (name == "LOCAL") return Link::on_chip;
  if (name == "RDMA") return Link::roce;
  return value_named(name, static_cast<std::size_t>(Link::unknown), Link::unknown);
}

TaskType task_type_named(std::string_view name) { return value_named(name, task_type_count, TaskType::aicpu_kernel); }

}  // namespace hccl_diag::collectives
