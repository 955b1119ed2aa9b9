#include "formats/ascend/files/op_name.hpp"

#include <array>

#include "io/input/text.hpp"

namespace hccl_diag::ascend {
namespace {

bool starts_like(std::string_view text, std::string_view prefix) {
  return equal_ignoring_case(text.substr(0, prefix.size()), prefix);
}

}  // namespace

OpName parse_op_name(std::string_view name) {
  std::array<std::string_view, 3> numbers;  // From the last.
  std::size_t count = 0;
  while (count < numbers.size()) {
    const std::size_t before = name.find_last_not_of("0123456789");
    if (before == std::string_view::npos || name[before] != '_' || before + 1 == name.size()) break;
    numbers[count++] = name.substr(before + 1);
    name = name.substr(0, before);
  }
  const auto value = [&](std::size_t from_last) {
    return static_cast<std::uint64_t>(parse_integer(numbers[from_last]).value_or(0));
  };
  if (count == 3) return {name, numbers[2], value(1)};
  if (count == 2 && (numbers[1].size() == 3 || name.ends_with('_'))) return {name, numbers[1], value(0)};
  if (count == 1) return {name, {}, value(0)};
  return {name};
}

bool is_total(std::string_view key) { return starts_like(key, "total"); }

bool is_point_to_point(std::string_view name) {
  if (starts_like(name, "hcom_")) name.remove_prefix(5);
  return starts_like(name, "send") || starts_like(name, "receive") || starts_like(name, "batchsendrecv");
}

std::string group_id_of(std::string_view label) {
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  for (const unsigned char byte : label) {
    high = high * 29 + byte;
    low = low * 131 + byte;
  }
  return std::to_string(std::uint64_t{high} << 32 | low);
}

std::string matrix_type_of(std::string_view name) {
  const std::string lower = lower_case(name);
  std::string_view type = name.substr(0, name.find("__"));
  std::size_t leftmost = std::string::npos;
  for (const char* known : {"send", "reduce", "invalid", "broadcast", "allreduce", "receive", "allgather", "scatter",
                            "alltoall", "batchsendrecv"}) {
    if (const std::size_t at = lower.find(known); at < leftmost) {
      leftmost = at;
      type = known;
    }
  }
  return std::string(type);
}

bool is_summable(std::string_view matrix_name) {
  const auto has = [&](std::string_view word) { return matrix_name.find(word) != std::string_view::npos; };
  return !has("-top") && !has("-middle") && !has("-bottom");
}

}  // namespace hccl_diag::ascend
