#include <string>
#include <variant>

#include "python/arguments.hpp"
#include "python/bindings.hpp"
#include "python/recording.hpp"

namespace hccl_diag::pipeline {
namespace {

struct MmadCall {
  TensorPtr x;
  TensorPtr y;
  TensorPtr b;
  bool b_is_valid;
};

/// What `vadd(x, y, z)` returns. Calling it records the instruction, and returns a tuple of its output.
class PendingInstruction {
 public:
  PendingInstruction(std::string_view function, std::variant<VectorCall, MmadCall> call) : call_(std::move(call)) {
    if (Recording* recording = Recording::if_open()) ticket_ = recording->note_constructed(function);
  }

  py::tuple record() {
    Recording& recording = Recording::current();
    recording.note_called(ticket_);
    if (const auto* mmad = std::get_if<MmadCall>(&call_)) {
      return py::make_tuple(recording.recorder.mmad(mmad->x, mmad->y, mmad->b, mmad->b_is_valid, recording.site()));
    }
    const VectorCall& call = std::get<VectorCall>(call_);
    recording.recorder.compute(call, recording.site());
    return py::make_tuple(call.output);
  }

 private:
  std::variant<VectorCall, MmadCall> call_;
  Recording::Ticket ticket_;
};

/// The keyword of the argument that follows the tensors, or null.
const char* extra_keyword(Signature signature) {
  switch (signature) {
    case Signature::convert:
    case Signature::binary_convert:
      return "dtype";
    case Signature::reduce:
      return "reduce_num";
    case Signature::broadcast:
      return "broadcast_num";
    case Signature::compress:
      return "reserve_num";
    case Signature::fill:
      return "fill_shape";
    case Signature::binary_mix:
    case Signature::scalar_mix:
      return "if_mix";
    default:
      return nullptr;
  }
}

void set_extra(VectorCall& call, std::string_view keyword, py::handle value) {
  if (keyword == "dtype") {
    call.type = parse_data_type(to_text(value, keyword));
  } else if (keyword == "fill_shape") {
    call.fill_shape = to_shape(value, keyword);
  } else if (keyword == "if_mix") {
    if (value.cast<bool>()) call.type = DataType::fp32;
  } else {
    call.count = to_integer(value, keyword);
  }
}

/// `y` and `extra` are null where the signature lacks them.
PendingInstruction construct(const VectorInstruction& instruction, py::handle x, py::handle y, py::handle output,
                             py::handle extra = {}) {
  VectorCall call{.instruction = &instruction, .x = to_tensor(x, "x"), .output = to_tensor(output, "the output")};
  if (reads_second_tensor(instruction.signature)) call.y = to_tensor(y, "y");
  if (extra) set_extra(call, extra_keyword(instruction.signature), extra);
  return {instruction.function, std::move(call)};
}

void bind_vector_instruction(py::module_& module, const VectorInstruction& row) {
  using Any = py::handle;
  const std::string name(row.function);
  const char* keyword = extra_keyword(row.signature);
  const py::arg x("x");
  const py::arg y("y");
  const py::arg z("z");
  const auto four = [&row](Any a, Any b, Any out, Any extra) { return construct(row, a, b, out, extra); };

  if (!has_second_operand(row.signature) && keyword == nullptr) {
    module.def(
        name.c_str(), [&row](Any a, Any out) { return construct(row, a, {}, out); }, x, y);
  } else if (!has_second_operand(row.signature)) {
    module.def(
        name.c_str(), [&row](Any a, Any out, Any extra) { return construct(row, a, {}, out, extra); }, x, y,
        py::arg(keyword));
  } else if (keyword == nullptr) {
    module.def(
        name.c_str(), [&row](Any a, Any b, Any out) { return construct(row, a, b, out); }, x, y, z);
  } else if (std::string_view(keyword) == "if_mix") {
    module.def(name.c_str(), four, x, y, z, py::arg(keyword) = false);
  } else {
    module.def(name.c_str(), four, x, y, z, py::arg(keyword));
  }
}

void bind_flag(py::module_& module, const char* name, decltype(&Recorder::set_flag) record) {
  const auto call = [record](py::handle from, py::handle to, py::handle id) {
    const std::int64_t number = to_integer(id, "event_id");
    Recording& recording = Recording::current();
    (recording.recorder.*record)(to_text(from, "pipe_src"), to_text(to, "pipe_dst"), number, recording.site());
  };
  module.def(name, call, py::arg("pipe_src"), py::arg("pipe_dst"), py::arg("event_id"));
}

PendingInstruction construct_mmad(py::handle x, py::handle y, py::handle b, bool b_is_valid) {
  return {"mmad", MmadCall{to_tensor(x, "x"), to_tensor(y, "y"), to_tensor(b, "b"), b_is_valid}};
}

}  // namespace

void bind_instructions(py::module_& module) {
  py::class_<PendingInstruction>(module, "Instruction").def("__call__", &PendingInstruction::record);
  bind_flag(module, "set_flag", &Recorder::set_flag);
  bind_flag(module, "wait_flag", &Recorder::wait_flag);
  module.def("mmad", &construct_mmad, py::arg("x"), py::arg("y"), py::arg("b"), py::arg("is_inited") = false);

  py::list exported;
  for (const char* name : {"ModelError", "Tensor", "Instruction", "set_flag", "wait_flag", "mmad"})
    exported.append(name);
  for (const VectorInstruction& row : vector_instructions()) {
    bind_vector_instruction(module, row);
    exported.append(row.function);
  }
  module.attr("__all__") = exported;
}

}  // namespace hccl_diag::pipeline
