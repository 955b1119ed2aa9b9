#include "pipeline/schedule/deadlock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "pipeline/schedule/problem_list.hpp"

namespace hccl_diag::pipeline {
namespace {

/// The graph of blocked pipes. Each points to the pipe that holds the first instruction that would release it.
class WaitGraph {
 public:
  WaitGraph(const Program& program, const Schedule& partial, std::span<const Blockage> blockages)
      : program_(program), partial_(partial), blockages_(blockages) {
    for (Index index = 0; index < program.instructions().size(); ++index) {
      if (program[index].output != none) writers_[program[index].output].push_back(index);
    }
    std::vector<Index> node_of_queue(program.queue_count(), none);
    for (Index node = 0; node < blockages.size(); ++node) node_of_queue[queue_at(node)] = node;
    for (const Blockage& blockage : blockages) {
      providers_.push_back(provider_for(blockage));
      next_.push_back(providers_.back() == none ? none : node_of_queue[program[providers_.back()].queue]);
    }
  }

  std::string explanation() const {
    std::vector<Index> causes;
    ProblemList cycles;
    for (const std::vector<Index>& cycle : find_cycles()) {
      causes.insert(causes.end(), cycle.begin(), cycle.end());
      cycles.add([&] { return cycle_line(cycle); });
    }
    for (Index node = 0; node < next_.size(); ++node) {
      if (next_[node] == none) causes.push_back(node);
    }

    ProblemList pipes;
    std::vector<bool> listed(next_.size());
    for (const Index node : causes) {
      pipes.add([&] { return pipe_line(node); });
      listed[node] = true;
    }
    for (Index node = 0; node < next_.size(); ++node) {
      if (!listed[node]) pipes.add([&] { return pipe_line(node); });
    }
    return pipes.text() + cycles.text();
  }

 private:
  Index queue_at(Index node) const { return program_[blockages_[node].instruction].queue; }

  Index provider_for(const Blockage& blockage) const {
    if (blockage.need == Blockage::Need::flag) return partial_[blockage.instruction].awaited[0];
    const Instruction& blocked = program_[blockage.instruction];
    const bool needs_tag = blockage.need == Blockage::Need::tag;
    if (needs_tag && blocked.expects_tag == no_tag) return none;  // A tag is never removed.

    Index first = none;
    for (Index tensor = blocked.inputs[blockage.input]; tensor != none;
         tensor = needs_tag ? none : program_.operands()[tensor].parent) {
      const auto writers = writers_.find(tensor);
      if (writers == writers_.end()) continue;
      for (const Index writer : writers->second) {
        const bool pending = partial_[writer].end == 0 && writer != blockage.instruction;
        if (pending && (!needs_tag || program_[writer].sets_tag == blocked.expects_tag))
          first = std::min(first, writer);
      }
    }
    return first;
  }

  std::vector<Index> cycle_through(Index node) const {
    std::vector<Index> cycle = {node};
    while (next_[cycle.back()] != node) cycle.push_back(next_[cycle.back()]);
    return cycle;
  }

  std::vector<std::vector<Index>> find_cycles() const {
    std::vector<std::vector<Index>> cycles;
    std::unordered_map<Index, Index> reached_from;
    for (Index origin = 0; origin < next_.size(); ++origin) {
      Index node = origin;
      while (node != none && reached_from.try_emplace(node, origin).second) node = next_[node];
      if (node == none || reached_from[node] != origin) continue;
      cycles.push_back(cycle_through(node));
    }
    return cycles;
  }

  std::string cycle_line(const std::vector<Index>& cycle) const {
    std::string line = "cycle: ";
    for (const Index node : cycle) line += program_.queue_name(queue_at(node)) + " -> ";
    return line + program_.queue_name(queue_at(cycle.front()));
  }

  bool another_part_is_written(Index tensor) const {
    const auto& operands = program_.operands();
    return std::any_of(writers_.begin(), writers_.end(), [&](const auto& written) {
      return written.first != tensor && operands[written.first].buffer == operands[tensor].buffer;
    });
  }

  std::string need_text(const Blockage& blockage) const {
    const Instruction& blocked = program_[blockage.instruction];
    if (blockage.need == Blockage::Need::flag) return program_.flag_name(blocked.flag);
    const std::string tensor = program_.tensor(blocked.inputs[blockage.input]).description();
    if (blockage.need == Blockage::Need::tag) {
      return fmt::format("tag {} on {} (its tag is {})", blocked.expects_tag, tensor, blockage.present_tag);
    }
    constexpr std::string_view inputs[] = {"first input", "second input", "third input"};
    return fmt::format("its {}, {}", blocked.kind == Instruction::Kind::transfer ? "source" : inputs[blockage.input],
                       tensor);
  }

  std::string provider_text(Index node) const {
    const Blockage& blockage = blockages_[node];
    const Index provider = providers_[node];
    if (provider != none) {
      return fmt::format("which {} has yet to provide with {}", program_.queue_name(program_[provider].queue),
                         program_.describe(provider));
    }
    if (blockage.need == Blockage::Need::tag) return "which nothing is left to set; check expect_value";
    if (!another_part_is_written(program_[blockage.instruction].inputs[blockage.input]))
      return "which is never written";
    return "which is never written: writing one slice makes neither the whole nor another slice valid, so call "
           "set_valid() and order them with flags";
  }

  std::string pipe_line(Index node) const {
    return fmt::format("{} is blocked at {}: it awaits {}, {}", program_.queue_name(queue_at(node)),
                       program_.describe(blockages_[node].instruction), need_text(blockages_[node]),
                       provider_text(node));
  }

  const Program& program_;
  const Schedule& partial_;
  std::span<const Blockage> blockages_;
  std::unordered_map<Index, std::vector<Index>> writers_;  ///< By tensor.
  std::vector<Index> providers_;
  std::vector<Index> next_;
};

}  // namespace

std::string explain_deadlock(const Program& program, const Schedule& partial, std::span<const Blockage> blockages) {
  return WaitGraph(program, partial, blockages).explanation();
}

}  // namespace hccl_diag::pipeline
