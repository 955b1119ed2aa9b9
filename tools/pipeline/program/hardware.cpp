#include "pipeline/program/hardware.hpp"

#include <span>
#include <string>

#include "io/error.hpp"

namespace hccl_diag::pipeline {
namespace {

// In the order of the enumerations.
constexpr std::string_view pipe_names[] = {"PIPE-MTE1", "PIPE-MTE2", "PIPE-MTE3", "PIPE-FIX",
                                           "PIPE-M",    "PIPE-V",    "PIPE-S"};
constexpr std::string_view memory_names[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "FB", "BT"};
constexpr std::string_view format_names[] = {"ND", "NZ", "NCHW", "NHWC", "NC1HWC0", "FRACTAL", "FRACTAL_NZ"};
constexpr std::string_view type_names[] = {"INT4",  "INT8",   "UINT8", "FP16",   "BF16", "INT16", "UINT16", "FP32",
                                           "INT32", "UINT32", "INT64", "UINT64", "BOOL", "UINT1", "UINT2"};
constexpr std::int64_t type_bytes[] = {1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 8, 8, 0, 0, 0};

constexpr std::string_view chip_names[] = {"Ascend910B1", "Ascend910B2",   "Ascend910B3",
                                           "Ascend910B4", "Ascend910B4-1", "Ascend910B2C"};

constexpr Route routes[] = {
    {Memory::gm, Memory::l1, Pipe::mte2, "MOV-GM_TO_L1", Route::Rate::by_size, true},
    {Memory::gm, Memory::ub, Pipe::mte2, "MOV-GM_TO_UB", Route::Rate::by_size},
    {Memory::gm, Memory::l0a, Pipe::mte2, "MOV-GM_TO_L0A", Route::Rate::by_repeat},
    {Memory::gm, Memory::l0b, Pipe::mte2, "MOV-GM_TO_L0B", Route::Rate::by_repeat},
    {Memory::l1, Memory::l0a, Pipe::mte1, "MOV-L1_TO_L0A", Route::Rate::by_repeat},
    {Memory::l1, Memory::l0b, Pipe::mte1, "MOV-L1_TO_L0B", Route::Rate::by_repeat},
    {Memory::l1, Memory::bt, Pipe::mte1, "MOV-L1_TO_BT", Route::Rate::by_size},
    {Memory::l1, Memory::fb, Pipe::fix, "MOV-L1_TO_FB", Route::Rate::by_size},
    {Memory::l1, Memory::gm, Pipe::mte3, "MOV-L1_TO_GM", Route::Rate::fixed, true, 128},
    {Memory::ub, Memory::gm, Pipe::mte3, "MOV-UB_TO_GM", Route::Rate::by_size, true},
    {Memory::ub, Memory::ub, Pipe::mte3, "MOV-UB_TO_UB", Route::Rate::by_size},
    {Memory::l0c, Memory::gm, Pipe::fix, "MOV-L0C_TO_GM", Route::Rate::by_size, true},
    {Memory::l0c, Memory::l1, Pipe::fix, "MOV-L0C_TO_L1", Route::Rate::fixed, false, 256},
};

std::size_t position_among(std::span<const std::string_view> names, std::string_view name, std::string_view what) {
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (names[position] == name) return position;
  }
  std::string known;
  for (const std::string_view each : names) known.append(known.empty() ? "" : ", ").append(each);
  fail("unknown {} \"{}\"; use one of {}", what, name, known);
}

}  // namespace

std::string_view name_of(Pipe pipe) { return pipe_names[static_cast<std::size_t>(pipe)]; }
std::string_view name_of(Memory memory) { return memory_names[static_cast<std::size_t>(memory)]; }
std::string_view name_of(Format format) { return format_names[static_cast<std::size_t>(format)]; }
std::string_view name_of(DataType type) { return type_names[static_cast<std::size_t>(type)]; }
std::string_view short_name_of(Pipe pipe) { return name_of(pipe).substr(std::string_view("PIPE-").size()); }

Pipe parse_pipe(std::string_view name) { return static_cast<Pipe>(position_among(pipe_names, name, "pipe")); }
Memory parse_memory(std::string_view name) { return static_cast<Memory>(position_among(memory_names, name, "memory")); }
Format parse_format(std::string_view name) { return static_cast<Format>(position_among(format_names, name, "format")); }
DataType parse_data_type(std::string_view name) {
  return static_cast<DataType>(position_among(type_names, name, "dtype"));
}
void check_chip_name(std::string_view name) { position_among(chip_names, name, "chip"); }

std::int64_t bytes_per_element(DataType type) {
  const std::int64_t bytes = type_bytes[static_cast<std::size_t>(type)];
  if (bytes == 0) fail("dtype {} has no size in bytes, so it can be neither moved nor computed on", name_of(type));
  return bytes;
}

bool Route::converts(Format source, Format destination) const {
  const auto is = [&](Format before, Format after) { return source == before && destination == after; };
  if (from == Memory::gm && to == Memory::l1) return is(Format::nd, Format::nz) || is(Format::nhwc, Format::nc1hwc0);
  if (from == Memory::l0c && to == Memory::gm) return is(Format::nz, Format::nd) || is(Format::nc1hwc0, Format::nhwc);
  return false;
}

const Route& route_between(Memory from, Memory to) {
  for (const Route& route : routes) {
    if (route.from == from && route.to == to) return route;
  }
  std::string reachable;
  for (const Route& route : routes) {
    if (route.from == from) reachable.append(reachable.empty() ? "" : ", ").append(name_of(route.to));
  }
  fail("there is no route from {0} to {1}; data in {0} can move to {2}", name_of(from), name_of(to),
       reachable.empty() ? "no other memory" : reachable);
}

}  // namespace hccl_diag::pipeline
