#include "pipeline/results/tables.hpp"

#include <fmt/format.h>

#include "io/output/human.hpp"

namespace hccl_diag::pipeline {
namespace {

Cell share_of_total(const Simulation& simulation, std::int64_t cycles) {
  return Cell::percent(static_cast<double>(cycles) / static_cast<double>(simulation.schedule.total_cycles));
}

}  // namespace

Table pipe_table(const Simulation& simulation) {
  Table table({"Pipe", "Busy cycles", "Busy", "Stalled", "Critical"});
  for (const PipeStatistics& pipe : simulation.statistics.pipes) {
    table.add_row({simulation.program.queue_name(pipe.queue), Cell::count(pipe.work.cycles),
                   share_of_total(simulation, pipe.work.cycles), share_of_total(simulation, pipe.stalled_cycles),
                   share_of_total(simulation, pipe.critical_cycles)});
  }
  return table;
}

Table critical_path_table(const Simulation& simulation) {
  const Program& program = simulation.program;
  Table table({"Cycles", "Share", "Times", "Pipe", "Instruction"});
  for (const CriticalLine& line : simulation.statistics.critical_lines) {
    table.add_row({Cell::count(line.cycles), share_of_total(simulation, line.cycles), Cell::count(line.count),
                   program.queue_name(program[line.first].queue), program.describe(line.first)});
  }
  return table;
}

Table stall_table(const Simulation& simulation) {
  const Program& program = simulation.program;
  Table table({"Cycles", "Times", "Pipe", "Waits for", "From"});
  for (const Stall& stall : simulation.stalls) {
    table.add_row({Cell::count(stall.cycles), Cell::count(stall.count), program.queue_name(stall.queue), stall.awaited,
                   program.describe(stall.provider)});
  }
  return table;
}

Table instruction_table(const Simulation& simulation) {
  const auto all_work = static_cast<double>(simulation.statistics.total.cycles);
  Table table({"Instruction", "Times", "Cycles", "Share of work", "Bytes", "Operations"});
  for (const auto& [name, work] : simulation.statistics.instructions) {
    table.add_row({name, Cell::count(work.count), Cell::count(work.cycles),
                   Cell::percent(static_cast<double>(work.cycles) / all_work),
                   work.bytes > 0 ? Cell::bytes(static_cast<double>(work.bytes)) : "",
                   work.operations > 0 ? Cell::count(work.operations) : ""});
  }
  return table;
}

std::string total_time_text(const Simulation& simulation) {
  const std::int64_t cycles = simulation.schedule.total_cycles;
  return fmt::format("{} ({})", counted(cycles, "cycle"), format_duration(to_microseconds(cycles) * 1000));
}

}  // namespace hccl_diag::pipeline
