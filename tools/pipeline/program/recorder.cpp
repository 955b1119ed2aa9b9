#include "pipeline/program/recorder.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "pipeline/errors.hpp"

namespace hccl_diag::pipeline {
namespace {

/// How many times slower an access is that misses the L2 cache.
constexpr double cache_miss_factor = 4.5;

/// The dtypes of x, y and b.
constexpr std::array<DataType, 3> mmad_types[] = {
    {DataType::fp16, DataType::fp16, DataType::fp16},     {DataType::fp16, DataType::fp16, DataType::fp32},
    {DataType::fp16, DataType::uint2, DataType::fp16},    {DataType::int8, DataType::int8, DataType::int32},
    {DataType::uint8, DataType::uint8, DataType::uint32}, {DataType::uint8, DataType::int8, DataType::int32},
};

/// The elements of an instruction's input, which needs a dtype, a format and at least one element.
std::int64_t input_elements(const Tensor& input) {
  input.type();
  input.format();
  const std::int64_t elements = element_count(input.shape());
  if (elements == 0) fail("{} is empty: its size is {}", input.description(), shape_text(input.shape()));
  return elements;
}

void check_mmad_operands(const Tensor& x, const Tensor& y, const Tensor& b) {
  for (const Tensor* input : {&x, &y, &b}) input_elements(*input);
  if (x.shape().size() < 2 || y.shape().size() < 2 || x.shape()[1] != y.shape()[0]) {
    fail("mmad: x and y must be [m, k] and [k, n], not {} and {}", shape_text(x.shape()), shape_text(y.shape()));
  }
  const std::array types = {x.type(), y.type(), b.type()};
  if (std::find(std::begin(mmad_types), std::end(mmad_types), types) != std::end(mmad_types)) return;

  const auto spell = [](const std::array<DataType, 3>& three) {
    return fmt::format("{} {} {}", name_of(three[0]), name_of(three[1]), name_of(three[2]));
  };
  std::string supported;
  for (const auto& each : mmad_types) supported += (supported.empty() ? "" : ", ") + spell(each);
  throw WrongType(fmt::format("mmad does not take the dtypes {}; x, y and b can be {}", spell(types), supported));
}

}  // namespace

void Recorder::set_cache_hit_ratio(double ratio) {
  if (!(ratio >= 0 && ratio <= 1)) fail("cache_hit_ratio must be from 0 to 1, not {}", ratio);
  cache_hit_ratio_ = ratio;
}

void Recorder::declare_core(std::string_view name) { program_.declare_core(program_.add_core(name)); }

void Recorder::enter_core(std::string_view name) {
  const Index core = program_.add_core(name);
  program_.declare_core(core);
  outer_cores_.push_back(std::exchange(core_, core));
}

void Recorder::leave_core() {
  if (outer_cores_.empty()) return;
  core_ = outer_cores_.back();
  outer_cores_.pop_back();
}

double Recorder::transfer_rate(const Route& route, bool converts, std::int64_t bytes, std::int64_t repeat) const {
  double rate = route.fixed_bytes_per_cycle;
  if (route.rate == Route::Rate::by_repeat) rate = costs_.repeat_rate(route.key(), repeat);
  if (route.rate == Route::Rate::by_size) {
    rate = costs_.move_rate(converts ? std::string(route.key()) + "_TRANS" : route.key(), bytes);
  }
  if (!route.through_cache) return rate;
  return cache_hit_ratio_ * rate + (1 - cache_hit_ratio_) * rate / cache_miss_factor;
}

void Recorder::load(const TensorPtr& destination, const TensorPtr& source, const LoadOptions& options,
                    const Site* site) {
  const Route& route = route_between(source->memory(), destination->memory());
  const std::int64_t elements = input_elements(*source);
  Layout& layout = destination->layout;
  const DataType type = layout.type.value_or(source->type());
  const Format format = layout.format.value_or(source->format());
  const bool converts = route.converts(source->format(), format);

  if (options.repeat < 1) fail("load: repeat must be at least 1, not {}", options.repeat);
  if (type != source->type())
    fail("load: the source is {}, the destination {}", name_of(source->type()), name_of(type));
  if (format != source->format() && !converts) {
    fail("load: {} cannot convert format {} to {}", route.instruction, name_of(source->format()), name_of(format));
  }
  if (!layout.shape.empty() && element_count(layout.shape) < elements) {
    fail("load: a source of size {} does not fit into {}", shape_text(source->shape()), shape_text(layout.shape));
  }

  const std::int64_t bytes = elements * bytes_per_element(type);
  program_.append({.kind = Instruction::Kind::transfer,
                   .queue = queue_of(core_, route.pipe),
                   .name = route.instruction,
                   .site = site,
                   .cycles = cycles_for(bytes, transfer_rate(route, converts, bytes, options.repeat)),
                   .amount = bytes,
                   .inputs = {program_.add_tensor(source), none, none},
                   .output = program_.add_tensor(destination),
                   .sets_tag = options.sets_tag,
                   .expects_tag = options.expects_tag});
  layout.type = type;
  layout.format = format;
  if (layout.shape.empty()) layout.shape = source->shape();
}

void Recorder::compute(const VectorCall& call, const Site* site) {
  const std::int64_t x_elements = input_elements(*call.x);
  if (call.y) input_elements(*call.y);
  Layout result = call.output_layout();
  const std::int64_t result_elements = element_count(result.shape);
  const std::int64_t elements = call.priced_by_output() ? result_elements : x_elements;
  if (elements == 0)
    fail("{}: the output is empty: its size is {}", call.instruction->function, shape_text(result.shape));

  std::int64_t cycles = call.instruction->fixed_cycles;
  if (cycles == 0) {
    const std::int64_t element_bytes = bytes_per_element(call.x->type());
    cycles = cycles_for(elements * element_bytes, costs_.vector_rate(call.cost_key(result), elements, element_bytes));
  }
  program_.append({.kind = Instruction::Kind::compute,
                   .queue = queue_of(core_, Pipe::v),
                   .name = call.instruction->name,
                   .site = site,
                   .cycles = cycles,
                   .amount = elements,
                   .inputs = {program_.add_tensor(call.x), call.y ? program_.add_tensor(call.y) : none, none},
                   .output = program_.add_tensor(call.output)});
  call.output->layout = std::move(result);
}

TensorPtr Recorder::mmad(const TensorPtr& x, const TensorPtr& y, const TensorPtr& b, bool b_is_valid,
                         const Site* site) {
  check_mmad_operands(*x, *y, *b);
  Layout layout{b->type(), {x->shape()[0], y->shape()[1]}, b->format() == Format::nd ? x->format() : b->format()};
  const std::int64_t operations = element_count(layout.shape) * x->shape()[1];
  const std::int64_t element_bytes = bytes_per_element(x->type());
  auto product = std::make_shared<Tensor>(Memory::l0c, std::move(layout), false, site);

  program_.append({.kind = Instruction::Kind::compute,
                   .queue = queue_of(core_, Pipe::m),
                   .name = "MMAD",
                   .site = site,
                   .cycles = cycles_for(element_bytes * operations, costs_.cube_rate(operations, element_bytes)),
                   .amount = operations,
                   .inputs = {program_.add_tensor(x), program_.add_tensor(y), program_.add_tensor(b)},
                   .output = program_.add_tensor(product)});
  if (b_is_valid) b->valid = true;
  return product;
}

Flag Recorder::parse_flag(std::string_view from, std::string_view to, std::int64_t id) {
  const auto has_prefix = [](std::string_view pipe) { return pipe.find("_PIPE") != std::string_view::npos; };
  const auto parse_queue = [&](std::string_view pipe) {
    if (!has_prefix(pipe)) return queue_of(core_, parse_pipe(pipe));
    const std::size_t separator = pipe.find("_PIPE");
    return queue_of(program_.add_core(pipe.substr(0, separator)), parse_pipe(pipe.substr(separator + 1)));
  };
  const Flag flag{parse_queue(from), parse_queue(to), static_cast<std::uint16_t>(id), has_prefix(from)};
  if (has_prefix(from) != has_prefix(to)) fail("name a core in both \"{}\" and \"{}\", or in neither", from, to);
  if (flag.id != id) fail("event_id must be from 0 to {}, not {}", std::numeric_limits<std::uint16_t>::max(), id);
  return flag;
}

void Recorder::append_flag(const Instruction& instruction) {
  const Index owner = core_of(instruction.queue);
  if (owner != core_) {
    fail("{} of {} belongs inside Core(\"{}\"), but stands {}", instruction.name, program_.flag_name(instruction.flag),
         program_.core_name(owner),
         core_ == unnamed_core ? "outside any core" : fmt::format("inside Core(\"{}\")", program_.core_name(core_)));
  }
  program_.append(instruction);
}

void Recorder::set_flag(std::string_view from, std::string_view to, std::int64_t id, const Site* site) {
  const Flag flag = parse_flag(from, to, id);
  append_flag(
      {.kind = Instruction::Kind::set_flag, .queue = flag.from, .name = "SET_FLAG", .site = site, .flag = flag});
}

void Recorder::wait_flag(std::string_view from, std::string_view to, std::int64_t id, const Site* site) {
  const Flag flag = parse_flag(from, to, id);
  append_flag(
      {.kind = Instruction::Kind::wait_flag, .queue = flag.to, .name = "WAIT_FLAG", .site = site, .flag = flag});
}

}  // namespace hccl_diag::pipeline
