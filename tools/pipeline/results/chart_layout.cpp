#include "pipeline/results/chart_layout.hpp"

namespace hccl_diag::pipeline {

std::size_t chart_kind(const Instruction& instruction) {
  if (instruction.is_flag()) return 3;
  if (instruction.kind == Instruction::Kind::transfer) return 0;
  return pipe_of(instruction.queue) == Pipe::m ? 1 : 2;
}

ChartLayout::ChartLayout(const Simulation& simulation)
    : lane_of_queue(simulation.program.queue_count()), critical(simulation.program.instructions().size()) {
  const std::vector<PipeStatistics>& pipes = simulation.statistics.pipes;
  for (std::size_t lane = 0; lane < pipes.size(); ++lane) lane_of_queue[pipes[lane].queue] = lane;
  for (const Index index : simulation.critical_path) critical[index] = true;
}

}  // namespace hccl_diag::pipeline
