#include "pipeline/program/program.hpp"

#include <algorithm>

#include "io/error.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr std::size_t max_core_name = 128;
/// No schedule is longer than the sum of its instructions, so below this every cycle is exact as a double too.
constexpr std::int64_t max_busy_cycles = std::int64_t{1} << 53;

bool is_core_name(std::string_view name) {
  const auto allowed = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !name.empty() && name.size() <= max_core_name && std::all_of(name.begin(), name.end(), allowed);
}

}  // namespace

bool Program::holds(const Tensor& tensor) const {
  return tensor.index_hint_ < operands_.size() && operands_[tensor.index_hint_].tensor.get() == &tensor;
}

Index Program::add_tensor(const TensorPtr& tensor) {
  const auto add = [this](const TensorPtr& next) {
    const auto index = static_cast<Index>(operands_.size());
    const Index parent = next->parent_ ? next->parent_->index_hint_ : none;
    operands_.push_back({next, parent, parent == none ? index : operands_[parent].buffer});
    next->index_hint_ = index;
  };
  if (holds(*tensor)) return tensor->index_hint_;

  std::vector<const TensorPtr*> new_ancestors;
  for (const TensorPtr* above = &tensor->parent_; *above && !holds(**above); above = &(*above)->parent_) {
    new_ancestors.push_back(above);
  }
  std::for_each(new_ancestors.rbegin(), new_ancestors.rend(), [&](const TensorPtr* ancestor) { add(*ancestor); });
  add(tensor);
  return tensor->index_hint_;
}

Index Program::add_core(std::string_view name) {
  if (!is_core_name(name)) fail("core name \"{}\" is not 1 to {} letters and digits", name, max_core_name);
  const auto [entry, added] = core_by_name_.try_emplace(std::string(name), static_cast<Index>(cores_.size()));
  if (added) cores_.push_back({entry->first});
  return entry->second;
}

void Program::declare_core(Index core) {
  if (!std::exchange(cores_[core].declared, true)) declared_cores_.push_back(core);
}

void Program::append(const Instruction& instruction) {
  if (instructions_.size() == max_instructions) fail("a chip takes at most {} instructions", max_instructions);
  if (instruction.cycles > max_busy_cycles - busy_cycles_) fail("the program takes more than 2^53 cycles");
  busy_cycles_ += instruction.cycles;
  instructions_.push_back(instruction);
}

std::string Program::queue_name(Index queue) const {
  const std::string& core = core_name(core_of(queue));
  return fmt::format("{}{}{}", core, core.empty() ? "" : "-", name_of(pipe_of(queue)));
}

std::string Program::flag_pipes(const Flag& flag) const {
  const std::string& core = core_name(core_of(flag.from));
  const std::string_view from = short_name_of(pipe_of(flag.from));
  const std::string_view to = short_name_of(pipe_of(flag.to));
  if (flag.prefixed) return fmt::format("{}_{}>{}_{}", core, from, core_name(core_of(flag.to)), to);
  return fmt::format("{}{}{}>{}", core, core.empty() ? "" : " ", from, to);
}

std::string Program::flag_name(const Flag& flag) const { return fmt::format("{} id {}", flag_pipes(flag), flag.id); }

std::string Program::describe(Index instruction) const {
  return fmt::format("{} at {}", instructions_[instruction].name, instructions_[instruction].site->text_with_callers());
}

}  // namespace hccl_diag::pipeline
