#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pipeline/program/tensor.hpp"

namespace hccl_diag::pipeline {

/// The arguments of a vector instruction, with their keywords. The last tensor is the output.
enum class Signature : std::uint8_t {
  unary,           ///< x, y
  convert,         ///< x, y, dtype
  reduce,          ///< x, y, reduce_num
  broadcast,       ///< x, y, broadcast_num
  fill,            ///< x, y, fill_shape
  binary,          ///< x, y, z
  binary_convert,  ///< x, y, z, dtype
  binary_mix,      ///< x, y, z, if_mix
  scalar,          ///< x, a scalar y, z
  scalar_mix,      ///< x, a scalar y, z, if_mix
  compress,        ///< x, an ignored y, z, reserve_num
};

/// Whether an operand stands between x and the output, and whether that is a tensor to wait for.
constexpr bool has_second_operand(Signature signature) { return signature >= Signature::binary; }
constexpr bool reads_second_tensor(Signature signature) {
  return has_second_operand(signature) && signature < Signature::scalar;
}

/// What sets an instruction apart from the others of its signature.
enum class Quirk : std::uint8_t { plain, narrows_type, doubles_axes, needs_256_elements, keyed_by_y };

struct VectorInstruction {
  std::string_view function;  ///< In Python: "vector_dup".
  std::string name;           ///< In results and cost tables: "VECTORDUP".
  Signature signature;
  Quirk quirk = Quirk::plain;
  std::int64_t fixed_cycles = 0;  ///< 0 if the cost model prices it.
};

/// Every vector instruction. Each has a function of its name in the Python package's _instructions.py.
std::span<const VectorInstruction> vector_instructions();

/// One use of a vector instruction. Fields that its signature lacks stay empty.
struct VectorCall {
  const VectorInstruction* instruction;
  TensorPtr x;
  TensorPtr y;  ///< The second input, if that is a tensor.
  TensorPtr output;
  std::optional<DataType> type;  ///< dtype, or FP32 for if_mix.
  std::int64_t count = 0;        ///< reduce_num, broadcast_num or reserve_num.
  Shape fill_shape;

  /// What the output holds afterwards.
  Layout output_layout() const;
  /// Whether the work is counted in elements of the output, not of x.
  bool priced_by_output() const;
  /// Its key in a cost table, such as "VADD_FP16_FP16_FP16".
  std::string cost_key(const Layout& result) const;
};

}  // namespace hccl_diag::pipeline
