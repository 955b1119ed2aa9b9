#pragma once

#include <cstdint>
#include <string_view>

namespace hccl_diag::pipeline {

enum class Pipe : std::uint8_t { mte1, mte2, mte3, fix, m, v, s };
enum class Memory : std::uint8_t { gm, ub, l1, l0a, l0b, l0c, fb, bt };
enum class Format : std::uint8_t { nd, nz, nchw, nhwc, nc1hwc0, fractal, fractal_nz };
enum class DataType : std::uint8_t {
  int4,
  int8,
  uint8,
  fp16,
  bf16,
  int16,
  uint16,
  fp32,
  int32,
  uint32,
  int64,
  uint64,
  boolean,
  uint1,
  uint2
};

inline constexpr std::uint32_t pipes_per_core = 7;

/// The spellings that programs use, such as "PIPE-MTE2", "L0A", "NZ" and "FP16".
std::string_view name_of(Pipe pipe);
std::string_view name_of(Memory memory);
std::string_view name_of(Format format);
std::string_view name_of(DataType type);

/// Without "PIPE-".
std::string_view short_name_of(Pipe pipe);

/// Each fails with the list of valid spellings.
Pipe parse_pipe(std::string_view name);
Memory parse_memory(std::string_view name);
Format parse_format(std::string_view name);
DataType parse_data_type(std::string_view name);
void check_chip_name(std::string_view name);

/// Fails for the types that have no size.
std::int64_t bytes_per_element(DataType type);

/// A way that data can move, and what limits its rate.
struct Route {
  enum class Rate : std::uint8_t { by_size, by_repeat, fixed };

  Memory from;
  Memory to;
  Pipe pipe;
  std::string_view instruction;  ///< "MOV-GM_TO_L1"
  Rate rate;
  bool through_cache = false;
  double fixed_bytes_per_cycle = 0;

  /// The route's key in a cost table.
  std::string_view key() const { return instruction.substr(instruction.find('-') + 1); }
  bool converts(Format source, Format destination) const;
};

/// Fails if there is none.
const Route& route_between(Memory from, Memory to);

}  // namespace hccl_diag::pipeline
