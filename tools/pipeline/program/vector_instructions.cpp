#include "pipeline/program/vector_instructions.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "pipeline/errors.hpp"

namespace hccl_diag::pipeline {
namespace {

struct InstructionFamily {
  std::string_view functions;
  Signature signature;
  Quirk quirk = Quirk::plain;
  std::int64_t fixed_cycles = 0;
};

constexpr InstructionFamily instruction_families[] = {
    {"vabs vcmp vcopy vexp vgather vgatherb vln vnot vrec vrelu vrsqrt vshl vshr vsqrt", Signature::unary},
    {"vtranspose", Signature::unary, Quirk::needs_256_elements, 22},
    {"vconv vconv_deq vconv_vdeq", Signature::convert},
    {"vcadd vcgadd vcgmax vcgmin vcmax vcmin vcpadd", Signature::reduce},
    {"vbrcb", Signature::broadcast},
    {"vector_dup", Signature::fill},
    {"vadd vaddrelu vand vcmpv vdiv vmadd vmaddrelu vmax vmin vmul vor vsel vsub vsubrelu", Signature::binary},
    {"vmrgsort", Signature::binary, Quirk::keyed_by_y},
    {"vaddreluconv vsubreluconv", Signature::binary, Quirk::narrows_type},
    {"vbitsort", Signature::binary, Quirk::doubles_axes, 16},
    {"vmulconv", Signature::binary_convert},
    {"vmla", Signature::binary_mix},
    {"vadds vcmpvs vlrelu vmaxs vmins vmuls", Signature::scalar},
    {"vaxpy", Signature::scalar_mix},
    {"vreduce vreducev2", Signature::compress},
};

std::string name_in_results(std::string_view function) {
  std::string name;
  for (const char letter : function) {
    if (letter != '_') name += static_cast<char>(std::toupper(letter));
  }
  return name;
}

std::vector<VectorInstruction> list_instructions() {
  std::vector<VectorInstruction> all;
  for (const InstructionFamily& family : instruction_families) {
    for (std::string_view rest = family.functions; !rest.empty();) {
      const std::string_view function = rest.substr(0, rest.find(' '));
      all.push_back({function, name_in_results(function), family.signature, family.quirk, family.fixed_cycles});
      rest.remove_prefix(std::min(rest.size(), function.size() + 1));
    }
  }
  return all;
}

std::int64_t checked_count(const VectorCall& call, std::string_view keyword) {
  if (call.count >= 1 && call.count <= max_elements) return call.count;
  const std::string message =
      fmt::format("{}: {} must be from 1 to {}, not {}", call.instruction->function, keyword, max_elements, call.count);
  if (call.count == 0 && call.instruction->signature == Signature::reduce) throw DivisionByZero(message);
  throw Error(message);
}

void apply_signature(const VectorCall& call, Shape& shape) {
  switch (call.instruction->signature) {
    case Signature::reduce:
      shape.back() /= checked_count(call, "reduce_num");
      if (shape.back() <= 1 && shape.size() > 1) shape.pop_back();
      break;
    case Signature::broadcast:
      shape.back() *= checked_count(call, "broadcast_num");
      break;
    case Signature::fill:
      shape = call.fill_shape;
      break;
    case Signature::compress:
      shape = {checked_count(call, "reserve_num")};
      break;
    default:
      break;
  }
}

void apply_quirk(const VectorInstruction& instruction, Layout& layout) {
  switch (instruction.quirk) {
    case Quirk::narrows_type:
      // Other types have no cost, and are refused for that.
      layout.type = layout.type == DataType::fp32 ? DataType::fp16 : DataType::int8;
      break;
    case Quirk::doubles_axes:
      for (std::int64_t& extent : layout.shape) extent *= 2;
      break;
    case Quirk::needs_256_elements:
      if (element_count(layout.shape) != 256) {
        fail("{}: x must have 256 elements, but its size is {}", instruction.function, shape_text(layout.shape));
      }
      break;
    default:
      break;
  }
}

}  // namespace

std::span<const VectorInstruction> vector_instructions() {
  static const std::vector<VectorInstruction> all = list_instructions();
  return all;
}

Layout VectorCall::output_layout() const {
  Layout layout{type.value_or(x->type()), x->shape(), x->format()};
  apply_signature(*this, layout.shape);
  apply_quirk(*instruction, layout);
  return layout;
}

bool VectorCall::priced_by_output() const {
  return instruction->signature == Signature::fill || instruction->signature == Signature::broadcast;
}

std::string VectorCall::cost_key(const Layout& result) const {
  std::string key = instruction->name;
  const auto add = [&](DataType operand) { key.append(1, '_').append(name_of(operand)); };
  add(x->type());
  if (has_second_operand(instruction->signature)) add(instruction->quirk == Quirk::keyed_by_y ? y->type() : x->type());
  add(result.type.value_or(x->type()));
  return key;
}

}  // namespace hccl_diag::pipeline
