#include "pipeline/results/trace_file.hpp"

#include <fmt/format.h>

#include "io/output/trace_writer.hpp"

namespace hccl_diag::pipeline {
namespace {

/// msKPP lists these after the seven pipes, though no chip that it accepts has them.
constexpr std::string_view unused_threads[] = {"PIPE-VEC", "RVECLD",  "RVECEX",  "RVECLD0", "RVECLD1",
                                               "RVECEX0",  "RVECEX1", "RVECLNQ", "RVECST"};

void name_core(TraceWriter& trace, std::size_t process, std::string_view name) {
  trace.process_name(process, name.empty() ? "kernel perf prediction" : name);
  std::uint32_t thread = 0;
  for (; thread < pipes_per_core; ++thread) trace.thread_name(process, thread, name_of(static_cast<Pipe>(thread)));
  for (const std::string_view unused : unused_threads) trace.thread_name(process, thread++, unused);
}

std::string flag_detail(const Program& program, const Flag& flag) {
  const std::string& core = program.core_name(core_of(flag.from));
  const std::string_view from = short_name_of(pipe_of(flag.from));
  const std::string_view to = short_name_of(pipe_of(flag.to));
  if (flag.prefixed) {
    return fmt::format("PIPE:{}_{},TRIGGERPIPE:{}_{},FLAGID:{}", core, from, program.core_name(core_of(flag.to)), to,
                       flag.id);
  }
  return fmt::format("{}{}PIPE:{},TRIGGERPIPE:{},FLAGID:{}", core, core.empty() ? "" : ":", from, to, flag.id);
}

void write_arguments(JsonWriter& args, const Program& program, const Instruction& instruction) {
  const auto amount = static_cast<double>(instruction.amount);
  args.member("Cycle", instruction.cycles);
  if (instruction.is_flag()) {
    args.member("Task Type", instruction.name).member("Detail", flag_detail(program, instruction.flag));
  } else if (instruction.kind == Instruction::Kind::transfer) {
    const double gibibytes_per_second = amount / 0x1p30 / to_microseconds(instruction.cycles) * 1e6;
    args.member("Size(B)", instruction.amount).member("Bandwidth(GB/s)", round_to(gibibytes_per_second, 2));
  } else {
    args.member("Task Type", "AI_CORE").member("Ops", instruction.amount);
    args.member("Ops/Cycle", amount / static_cast<double>(instruction.cycles));
  }
}

}  // namespace

void write_trace(const Simulation& simulation, Sink& out) {
  const Program& program = simulation.program;
  const Schedule& schedule = simulation.schedule;
  TraceWriter trace(out, {.nanosecond_display = true});

  const std::vector<Index> cores = cores_in_results(program, schedule);
  std::vector<std::size_t> process_of_core(core_of(program.queue_count()));
  for (std::size_t process = 0; process < cores.size(); ++process) {
    process_of_core[cores[process]] = process;
    name_core(trace, process, program.core_name(cores[process]));
  }

  for (const Index index : schedule.by_end) {
    const Instruction& instruction = program[index];
    const bool waits = instruction.kind == Instruction::Kind::wait_flag;
    const std::int64_t start = waits ? schedule.pipe_free_from(index) : schedule[index].start;
    trace.slice({.name = instruction.name,
                 .process = process_of_core[core_of(instruction.queue)],
                 .thread = static_cast<int>(pipe_of(instruction.queue)),
                 .time = TraceTime::microseconds(to_microseconds(start)),
                 .duration = TraceTime::microseconds(to_microseconds(schedule[index].end - start)),
                 .id = instruction.is_flag() ? instruction.flag.id : -1},
                [&](JsonWriter& args) { write_arguments(args, program, instruction); });
  }
  trace.finish();
}

}  // namespace hccl_diag::pipeline
