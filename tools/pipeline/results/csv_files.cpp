#include "pipeline/results/csv_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/output/csv_writer.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr CsvStyle mskpp_style{.quote_all = true, .crlf = true};

double rounded_microseconds(std::int64_t cycles) { return round_to(to_microseconds(cycles), 4); }

void amount_or_dash(CsvWriter& csv, std::int64_t amount) { amount == 0 ? csv.cell("-") : csv.cell(amount); }

void measured_cells(CsvWriter& csv, std::optional<double> measured, std::int64_t cycles) {
  const double predicted = rounded_microseconds(cycles);
  measured ? csv.cell(round_to(*measured, 4)) : csv.cell("-");
  measured&& predicted > 0 ? csv.cell(round_to(*measured / predicted, 4)) : csv.cell("-");
}

CsvWriter& queue_cells(CsvWriter& csv, const Program& program, Index queue) {
  return csv.cell(program.core_name(core_of(queue))).cell(name_of(pipe_of(queue)));
}

CsvWriter& instruction_cells(CsvWriter& csv, const Simulation& simulation, Index index) {
  const Instruction& instruction = simulation.program[index];
  const Timing& timing = simulation.schedule[index];
  return queue_cells(csv, simulation.program, instruction.queue)
      .cell(instruction.name)
      .cell(timing.start)
      .cell(timing.end);
}

}  // namespace

void write_pipe_statistics(const Simulation& simulation, Sink& out) {
  const MeasuredRuns& runs = simulation.setup.measured;
  CsvWriter csv(out, mskpp_style);
  csv.cell("Pipe").cell("Duration(us)").cell("Cycle").cell("Size(B)").cell("Ops");
  for (const MeasuredRun& run : runs) {
    csv.cell(fmt::format("ProfDuration(us)_{}", run.row)).cell(fmt::format("ProfRatio_{}", run.row));
  }
  csv.end_row();

  const Work& total = simulation.statistics.total;
  const std::int64_t elapsed = simulation.schedule.total_cycles;
  csv.cell("Total").cell(rounded_microseconds(elapsed)).cell(total.cycles).cell(total.bytes).cell(total.operations);
  for (const MeasuredRun& run : runs) measured_cells(csv, run.total, elapsed);
  csv.end_row();

  std::vector<PipeStatistics> pipes = simulation.statistics.pipes;
  std::erase_if(pipes, [](const PipeStatistics& pipe) { return pipe.work.count == 0; });
  std::sort(pipes.begin(), pipes.end(),
            [](const auto& one, const auto& other) { return one.completion_rank < other.completion_rank; });
  for (const PipeStatistics& pipe : pipes) {
    csv.cell(simulation.program.queue_name(pipe.queue))
        .cell(rounded_microseconds(pipe.work.cycles))
        .cell(pipe.work.cycles);
    amount_or_dash(csv, pipe.work.bytes);
    amount_or_dash(csv, pipe.work.operations);
    for (const MeasuredRun& run : runs) {
      const std::optional<double> measured = run.pipes[static_cast<std::size_t>(pipe_of(pipe.queue))];
      measured_cells(csv, core_of(pipe.queue) == unnamed_core ? measured : std::nullopt, pipe.work.cycles);
    }
    csv.end_row();
  }
}

void write_instruction_statistics(const Simulation& simulation, Sink& out) {
  const Work& total = simulation.statistics.total;
  CsvWriter csv(out, mskpp_style);
  csv.cell("Instruction").cell("Duration(us)").cell("Cycle");
  if (total.bytes > 0) csv.cell("Size(B)");
  if (total.operations > 0) csv.cell("Ops");
  csv.end_row();
  for (const auto& [name, work] : simulation.statistics.instructions) {
    csv.cell(name).cell(rounded_microseconds(work.cycles)).cell(work.cycles);
    if (total.bytes > 0) amount_or_dash(csv, work.bytes);
    if (total.operations > 0) amount_or_dash(csv, work.operations);
    csv.end_row();
  }
}

void write_timeline(const Simulation& simulation, Sink& out) {
  const Program& program = simulation.program;
  std::vector<std::tuple<std::string_view, std::string_view, Index>> queues;
  for (const PipeStatistics& pipe : simulation.statistics.pipes) {
    queues.emplace_back(program.core_name(core_of(pipe.queue)), name_of(pipe_of(pipe.queue)), pipe.queue);
  }
  std::sort(queues.begin(), queues.end());

  CsvWriter csv(out);
  csv.row("core", "pipe", "name", "start_cycle", "end_cycle", "bytes", "ops");
  for (const auto& [core, pipe, queue] : queues) {
    for (const Index index : simulation.schedule.queues[queue]) {
      const auto amount_if = [&](Instruction::Kind kind) {
        return program[index].kind == kind ? std::optional(program[index].amount) : std::nullopt;
      };
      instruction_cells(csv, simulation, index)
          .row(amount_if(Instruction::Kind::transfer), amount_if(Instruction::Kind::compute));
    }
  }
}

void write_critical_path(const Simulation& simulation, Sink& out) {
  CsvWriter csv(out);
  csv.row("core", "pipe", "name", "start_cycle", "end_cycle", "file", "line");
  for (const Index index : simulation.critical_path) {
    const Site& site = *simulation.program[index].site;
    instruction_cells(csv, simulation, index).row(site.file, site.line);
  }
}

void write_stalls(const Simulation& simulation, Sink& out) {
  const Program& program = simulation.program;
  CsvWriter csv(out);
  csv.row("core", "pipe", "waits_for", "cycles", "count", "waiter", "provider");
  for (const Stall& stall : simulation.stalls) {
    queue_cells(csv, program, stall.queue)
        .row(stall.awaited, stall.cycles, stall.count, program.describe(stall.waiter),
             program.describe(stall.provider));
  }
}

}  // namespace hccl_diag::pipeline
