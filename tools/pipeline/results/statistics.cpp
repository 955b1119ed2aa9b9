#include "pipeline/results/statistics.hpp"

#include <algorithm>
#include <map>

namespace hccl_diag::pipeline {
namespace {

constexpr Pipe data_flow_order[] = {Pipe::mte2, Pipe::mte1, Pipe::m, Pipe::fix, Pipe::v, Pipe::mte3, Pipe::s};

std::vector<CriticalLine> group_by_line(const Program& program, const std::vector<Index>& path) {
  std::vector<CriticalLine> lines;
  std::map<std::tuple<const Site*, Index, const char*>, std::size_t> positions;
  for (const Index index : path) {
    const Instruction& instruction = program[index];
    const auto [entry, added] =
        positions.try_emplace({instruction.site, instruction.queue, instruction.name.data()}, lines.size());
    if (added) lines.push_back({index});
    lines[entry->second].count += 1;
    lines[entry->second].cycles += instruction.cycles;
  }
  std::stable_sort(lines.begin(), lines.end(),
                   [](const auto& one, const auto& other) { return one.cycles > other.cycles; });
  return lines;
}

}  // namespace

void Work::add(const Instruction& instruction) {
  count += 1;
  cycles += instruction.cycles;
  (instruction.kind == Instruction::Kind::transfer ? bytes : operations) += instruction.amount;
}

Statistics::Statistics(const Program& program, const Schedule& schedule, const std::vector<Index>& critical_path)
    : critical_lines(group_by_line(program, critical_path)) {
  std::vector<PipeStatistics> by_queue(program.queue_count());
  for (const Index index : critical_path) by_queue[program[index].queue].critical_cycles += program[index].cycles;

  std::map<std::string_view, std::size_t> positions;
  for (const Index index : schedule.by_end) {
    const Instruction& instruction = program[index];
    PipeStatistics& pipe = by_queue[instruction.queue];
    pipe.stalled_cycles += schedule[index].start - schedule.pipe_free_from(index);
    if (instruction.is_flag()) continue;
    if (pipe.work.count == 0) pipe.completion_rank = total.count;
    const auto [entry, added] = positions.try_emplace(instruction.name, instructions.size());
    if (added) instructions.push_back({instruction.name});
    for (Work* work : {&total, &pipe.work, &instructions[entry->second].work}) work->add(instruction);
  }

  for (const Index core : cores_in_results(program, schedule)) {
    for (const Pipe pipe : data_flow_order) {
      const Index queue = queue_of(core, pipe);
      by_queue[queue].queue = queue;
      if (!schedule.queues[queue].empty()) pipes.push_back(by_queue[queue]);
    }
  }
}

std::vector<Index> cores_in_results(const Program& program, const Schedule& schedule) {
  std::vector<Index> cores = program.declared_cores();
  const auto in_use = [&](Pipe pipe) { return !schedule.queues[queue_of(unnamed_core, pipe)].empty(); };
  if (cores.empty() || std::any_of(std::begin(data_flow_order), std::end(data_flow_order), in_use)) {
    cores.push_back(unnamed_core);
  }
  return cores;
}

}  // namespace hccl_diag::pipeline
