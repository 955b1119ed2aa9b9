// The module hccl_diag.pipeline._engine: plain functions with positional arguments, whose signatures are in
// _engine.pyi. The classes and keywords that programs use are written in Python, on top of these.

#include <new>
#include <string>
#include <vector>

#include "io/console.hpp"
#include "pipeline/costs/fitted_rates.hpp"
#include "pipeline/costs/rate_table.hpp"
#include "pipeline/results/result_files.hpp"
#include "pipeline/results/summary.hpp"
#include "pipeline/results/tables.hpp"
#include "python/objects.hpp"
#include "python/recording.hpp"

namespace hccl_diag::pipeline {
namespace {

using RatesPtr = std::shared_ptr<const Rates>;
using SimulationPtr = std::unique_ptr<Simulation>;

Object nothing() { return new_reference(Py_None); }

// Tensors.

/// From an instance of the Python class `Tensor`.
TensorPtr to_tensor(PyObject* value, std::string_view name = "self") {
  static PyObject* const attribute = PyUnicode_InternFromString("_engine_tensor");
  const Object capsule(PyObject_GetAttr(value, attribute));
  if (capsule) return from_capsule<TensorPtr>(capsule.get());
  PyErr_Clear();
  fail_with_type(value, name, "a Tensor");
}

Shape to_shape(PyObject* value, std::string_view name) {
  if (!PyList_Check(value) && !PyTuple_Check(value)) fail_with_type(value, name, "a list of integers");
  const Object tuple = owned(PySequence_Tuple(value));
  const Tuple extents(tuple.get());
  Shape shape;
  for (Py_ssize_t axis = 0; axis < extents.size(); ++axis) {
    shape.push_back(to_integer(extents[axis], "each axis of a size"));
  }
  element_count(shape);  // Fails if no tensor can have this shape.
  return shape;
}

Layout to_layout(PyObject* type, PyObject* size, PyObject* format) {
  Layout layout;
  if (type != Py_None) layout.type = parse_data_type(to_text(type, "dtype"));
  if (size != Py_None) layout.shape = to_shape(size, "size");
  if (format != Py_None) layout.format = parse_format(to_text(format, "format"));
  return layout;
}

Selection to_selection(PyObject* key, std::int64_t extent) {
  if (!PySlice_Check(key)) return {.first = to_integer(key, "an index that is no slice"), .drops_axis = true};
  Py_ssize_t first = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Unpack(key, &first, &stop, &step) != 0) throw PythonError();
  const Py_ssize_t count = PySlice_AdjustIndices(extent, &first, &stop, step);
  return {count == 0 ? 0 : first, step, count};
}

Object new_tensor(Tuple args) {
  const Memory memory = parse_memory(to_text(args[0], "mem_type"));
  return to_capsule(
      std::make_shared<Tensor>(memory, to_layout(args[1], args[2], args[3]), args[4] == Py_True, line_of(args[5])));
}

Object slice_tensor(Tuple args) {
  const TensorPtr tensor = to_tensor(args[0]);
  PyObject* key = args[1];
  std::vector<Selection> keys;
  if (PySlice_Check(key)) {
    keys.push_back(to_selection(key, tensor->extent(0)));
  } else if (PyTuple_Check(key)) {
    const Tuple each(key);
    for (Py_ssize_t axis = 0; axis < each.size(); ++axis) {
      keys.push_back(to_selection(each[axis], tensor->extent(keys.size())));
    }
  } else {
    throw WrongType("index a tensor with a slice or with several keys, as in t[k:k+1] or t[k, :]");
  }
  return to_capsule(Tensor::slice(tensor, keys));
}

Object describe_tensor(Tuple args) {
  const TensorPtr tensor = to_tensor(args[0]);
  const Layout& layout = tensor->layout;
  const Object type = layout.type ? from_text(name_of(*layout.type)) : nothing();
  const Object format = layout.format ? from_text(name_of(*layout.format)) : nothing();
  const Object size = layout.shape.empty() ? nothing() : owned(PyList_New(0));
  for (const std::int64_t extent : layout.shape) {
    if (PyList_Append(size.get(), from_integer(extent).get()) != 0) throw PythonError();
  }
  return owned(PyTuple_Pack(4, from_text(name_of(tensor->memory())).get(), type.get(), size.get(), format.get()));
}

Object set_layout(Tuple args) {
  to_tensor(args[0])->layout = to_layout(args[1], args[2], args[3]);
  return nothing();
}

Object is_valid(Tuple args) { return new_reference(to_tensor(args[0])->valid ? Py_True : Py_False); }

Object set_valid(Tuple args) {
  to_tensor(args[0])->valid = args[1] == Py_True;
  return nothing();
}

// Instructions.

Object load(Tuple args) {
  const TensorPtr source = to_tensor(args[1], "the source of load");
  const LoadOptions options{to_integer(args[2], "repeat"), to_integer(args[3], "set_value"),
                            to_integer(args[4], "expect_value")};
  Recording& recording = Recording::current();
  recording.recorder.load(to_tensor(args[0]), source, options, recording.instruction_site(args[5]));
  return nothing();
}

template <auto record>
Object record_flag(Tuple args) {
  const std::string from = to_text(args[0], "pipe_src");
  const std::string to = to_text(args[1], "pipe_dst");
  const std::int64_t id = to_integer(args[2], "event_id");
  Recording& recording = Recording::current();
  (recording.recorder.*record)(from, to, id, recording.instruction_site(args[3]));
  return nothing();
}

/// A computation that a program has constructed, as in `vadd(x, y, z)`. It is recorded when the program calls it.
struct PendingVector {
  VectorCall call;
  Recording::Ticket ticket;
};

struct PendingMmad {
  TensorPtr x;
  TensorPtr y;
  TensorPtr b;
  bool b_is_valid;
  Recording::Ticket ticket;
};

Object find_vector_instruction(Tuple args) {
  const std::string function = to_text(args[0], "an instruction's name");
  for (const VectorInstruction& instruction : vector_instructions()) {
    if (instruction.function == function) return to_capsule(&instruction);
  }
  fail("there is no instruction {}", function);
}

/// Reads the argument that follows the tensors, if the instruction has one.
void set_last_argument(VectorCall& call, PyObject* value) {
  switch (call.instruction->signature) {
    case Signature::convert:
    case Signature::binary_convert:
      call.type = parse_data_type(to_text(value, "dtype"));
      break;
    case Signature::reduce:
      call.count = to_integer(value, "reduce_num");
      break;
    case Signature::broadcast:
      call.count = to_integer(value, "broadcast_num");
      break;
    case Signature::compress:
      call.count = to_integer(value, "reserve_num");
      break;
    case Signature::fill:
      call.fill_shape = to_shape(value, "fill_shape");
      break;
    case Signature::binary_mix:
    case Signature::scalar_mix:
      if (value == Py_True) call.type = DataType::fp32;
      break;
    default:
      break;
  }
}

Object construct_vector(Tuple args) {
  const VectorInstruction* instruction = from_capsule<const VectorInstruction*>(args[0]);
  VectorCall call{.instruction = instruction, .x = to_tensor(args[1], "x"), .output = to_tensor(args[3], "the output")};
  if (reads_second_tensor(instruction->signature)) call.y = to_tensor(args[2], "y");
  set_last_argument(call, args[4]);
  return to_capsule(
      PendingVector{std::move(call), Recording::current().note_constructed(instruction->function, line_of(args[5]))});
}

Object record_vector(Tuple args) {
  auto& pending = from_capsule<PendingVector>(args[0]);
  Recording& recording = Recording::current();
  recording.note_called(pending.ticket);
  recording.recorder.compute(pending.call, recording.instruction_site(args[1]));
  return nothing();
}

Object construct_mmad(Tuple args) {
  PendingMmad pending{to_tensor(args[0], "x"), to_tensor(args[1], "y"), to_tensor(args[2], "b"), args[3] == Py_True};
  pending.ticket = Recording::current().note_constructed("mmad", line_of(args[4]));
  return to_capsule(std::move(pending));
}

Object record_mmad(Tuple args) {
  auto& pending = from_capsule<PendingMmad>(args[0]);
  Recording& recording = Recording::current();
  recording.note_called(pending.ticket);
  const Site* site = recording.instruction_site(args[1]);
  return to_capsule(recording.recorder.mmad(pending.x, pending.y, pending.b, pending.b_is_valid, site));
}

// Chips, cores and results. Paths arrive as bytes, so that names in any encoding pass through.

Object read_rates(Tuple args) { return to_capsule(std::make_shared<const Rates>(read_rate_table(to_bytes(args[0])))); }

Object read_measured(Tuple args) { return to_capsule(read_measured_runs(to_bytes(args[0]))); }

Object check_chip(Tuple args) {
  check_chip_name(to_text(args[0], "the chip's name"));
  return nothing();
}

Object open_chip(Tuple args) {
  Recorder recorder(
      CostModel(args[0] == Py_None ? fitted_rates() : from_capsule<RatesPtr>(args[0]), args[1] == Py_True));
  recorder.set_cache_hit_ratio(to_real(args[2]));
  Recording::open(std::move(recorder), new_reference(args[3]));
  return nothing();
}

Object close_chip(Tuple /*args*/) {
  Recording::close();
  return nothing();
}

Object set_cache_hit_ratio(Tuple args) {
  Recording::current().recorder.set_cache_hit_ratio(to_real(args[0]));
  return nothing();
}

Object declare_core(Tuple args) {
  Recording::current().recorder.declare_core(to_text(args[0], "a core's name"));
  return nothing();
}

Object enter_core(Tuple args) {
  Recording::current().recorder.enter_core(to_text(args[0], "a core's name"));
  return nothing();
}

Object leave_core(Tuple /*args*/) {
  Recording::current().recorder.leave_core();
  return nothing();
}

Object simulate_chip(Tuple args) {
  Recording& recording = Recording::current();
  Setup setup{to_text(args[0], "the chip's name"), recording.recorder.costs(),
              args[1] == Py_None ? MeasuredRuns() : from_capsule<MeasuredRuns>(args[1])};
  auto simulation = std::make_unique<Simulation>(std::move(recording.recorder).finish(), std::move(setup),
                                                 recording.warnings_about_uncalled());
  print_warnings(*simulation, print_warning);
  return to_capsule(std::move(simulation));
}

Object total_cycles(Tuple args) { return from_integer(from_capsule<SimulationPtr>(args[0])->schedule.total_cycles); }

Object write_chip(Tuple args) {
  const Simulation& simulation = *from_capsule<SimulationPtr>(args[0]);
  const std::string directory = to_bytes(args[1]);
  write_results({&simulation}, directory,
                {.timeline = args[2] == Py_True, .statistics = args[3] == Py_True, .owner_only = args[4] == Py_True});
  print_warning(fmt::format("{}, written to {}. {}.", total_time_text(simulation), directory, simulation.costs_note()));
  return nothing();
}

Object write_and_summarise(Tuple args) {
  const Tuple chips(args[0]);
  std::vector<const Simulation*> simulations;
  simulations.reserve(static_cast<std::size_t>(chips.size()));
  for (Py_ssize_t chip = 0; chip < chips.size(); ++chip) {
    simulations.push_back(from_capsule<SimulationPtr>(chips[chip]).get());
  }
  const std::string directory = to_bytes(args[1]);
  write_results(simulations, directory, {});
  const std::string summary =
      args[2] == Py_True ? json_summary(simulations, directory) : text_summary(simulations, directory);
  return owned(PyBytes_FromStringAndSize(summary.data(), static_cast<Py_ssize_t>(summary.size())));
}

Object warn(Tuple args) {
  print_warning(to_text(args[0], "a warning"));
  return nothing();
}

// The module. Its exceptions are the classes of _errors.py.

constexpr char bad_value[] = "ModelValueError";
constexpr char bad_schedule[] = "ModelRuntimeError";
constexpr char bad_file[] = "ModelError";

/// If a step of this fails, Python's own exception for that is set instead.
void set_exception(const char* class_name, std::string_view message) {
  const Object errors(PyImport_ImportModule("hccl_diag.pipeline._errors"));
  const Object type(errors ? PyObject_GetAttrString(errors.get(), class_name) : nullptr);
  if (type) PyErr_Format(type.get(), "%s", std::string(message).c_str());
}

/// Calls `function` for Python, and turns what it throws into an exception. A plain `Error` becomes `error_class`.
template <Object (*function)(Tuple), const char* error_class = bad_value>
PyObject* exported(PyObject* /*module*/, PyObject* args) {
  try {
    return function(Tuple(args)).release();
  } catch (const PythonError&) {
    // The exception is set already.
  } catch (const WrongType& error) {
    set_exception("ModelTypeError", error.what());
  } catch (const DivisionByZero& error) {
    set_exception("ModelZeroDivisionError", error.what());
  } catch (const Error& error) {
    set_exception(error_class, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
  return nullptr;
}

PyMethodDef engine_functions[] = {
    {"new_tensor", exported<new_tensor>, METH_VARARGS},
    {"slice_tensor", exported<slice_tensor>, METH_VARARGS},
    {"describe_tensor", exported<describe_tensor>, METH_VARARGS},
    {"set_layout", exported<set_layout>, METH_VARARGS},
    {"is_valid", exported<is_valid>, METH_VARARGS},
    {"set_valid", exported<set_valid>, METH_VARARGS},
    {"load", exported<load>, METH_VARARGS},
    {"set_flag", exported<record_flag<&Recorder::set_flag>>, METH_VARARGS},
    {"wait_flag", exported<record_flag<&Recorder::wait_flag>>, METH_VARARGS},
    {"find_vector_instruction", exported<find_vector_instruction>, METH_VARARGS},
    {"construct_vector", exported<construct_vector>, METH_VARARGS},
    {"record_vector", exported<record_vector>, METH_VARARGS},
    {"construct_mmad", exported<construct_mmad>, METH_VARARGS},
    {"record_mmad", exported<record_mmad>, METH_VARARGS},
    {"read_rates", exported<read_rates, bad_file>, METH_VARARGS},
    {"read_measured", exported<read_measured, bad_file>, METH_VARARGS},
    {"check_chip", exported<check_chip>, METH_VARARGS},
    {"open_chip", exported<open_chip>, METH_VARARGS},
    {"close_chip", exported<close_chip>, METH_VARARGS},
    {"set_cache_hit_ratio", exported<set_cache_hit_ratio>, METH_VARARGS},
    {"declare_core", exported<declare_core>, METH_VARARGS},
    {"enter_core", exported<enter_core>, METH_VARARGS},
    {"leave_core", exported<leave_core>, METH_VARARGS},
    {"simulate_chip", exported<simulate_chip, bad_schedule>, METH_VARARGS},
    {"total_cycles", exported<total_cycles>, METH_VARARGS},
    {"write_chip", exported<write_chip, bad_file>, METH_VARARGS},
    {"write_and_summarise", exported<write_and_summarise, bad_file>, METH_VARARGS},
    {"warn", exported<warn>, METH_VARARGS},
    {},
};

PyModuleDef engine_module = {PyModuleDef_HEAD_INIT, "_engine", nullptr, -1, engine_functions};

}  // namespace
}  // namespace hccl_diag::pipeline

PyMODINIT_FUNC PyInit__engine() { return PyModule_Create(&hccl_diag::pipeline::engine_module); }
