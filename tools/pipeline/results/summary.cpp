#include "pipeline/results/summary.hpp"

#include <fmt/format.h>

#include "io/output/human.hpp"
#include "io/output/json_writer.hpp"
#include "pipeline/results/result_files.hpp"
#include "pipeline/results/tables.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr std::size_t pipes_shown = 21;
constexpr std::size_t lines_shown = 8;

JsonWriter& begin_pipe_object(JsonWriter& json, const Program& program, Index queue) {
  return json.begin_object().member("core", program.core_name(core_of(queue))).member("pipe", name_of(pipe_of(queue)));
}

void write_chip_members(JsonWriter& json, const Simulation& chip) {
  const Program& program = chip.program;
  json.member("chip", chip.setup.chip).member("costs", chip.setup.costs.source());
  json.member("mskpp_rates", chip.setup.costs.mskpp_rates()).member("instructions", program.instructions().size());
  json.member("total_cycles", chip.schedule.total_cycles)
      .member("total_us", to_microseconds(chip.schedule.total_cycles));

  json.begin_array("pipes");
  for (const PipeStatistics& pipe : chip.statistics.pipes) {
    begin_pipe_object(json, program, pipe.queue).member("busy_cycles", pipe.work.cycles);
    json.member("stalled_cycles", pipe.stalled_cycles).member("critical_cycles", pipe.critical_cycles).end_object();
  }
  json.end_array().begin_array("critical_path");
  for (const CriticalLine& line : chip.statistics.critical_lines) {
    const Instruction& first = program[line.first];
    begin_pipe_object(json, program, first.queue).member("name", first.name);
    json.member("file", first.site->file).member("line", first.site->line);
    json.member("count", line.count).member("cycles", line.cycles).end_object();
  }
  json.end_array().begin_array("stalls");
  for (const Stall& stall : chip.stalls) {
    begin_pipe_object(json, program, stall.queue).member("waits_for", stall.awaited);
    json.member("waiter", program.describe(stall.waiter)).member("provider", program.describe(stall.provider));
    json.member("count", stall.count).member("cycles", stall.cycles).end_object();
  }
  json.end_array().member("warnings", chip.warnings);
}

}  // namespace

std::string text_summary(const std::vector<const Simulation*>& chips, const std::filesystem::path& directory) {
  std::string text;
  for (std::size_t number = 0; number < chips.size(); ++number) {
    const Simulation& chip = *chips[number];
    text += fmt::format("{}{}: {} for {}\n{}.\n", number == 0 ? "" : "\n", chip.setup.chip, total_time_text(chip),
                        counted(chip.program.instructions().size(), "instruction"), printable(chip.costs_note()));
    if (!chip.critical_path.empty()) {
      text += '\n' + pipe_table(chip).text(2, pipes_shown);
      text += "\nCritical path\n" + critical_path_table(chip).text(2, lines_shown);
    }
    if (!chip.stalls.empty()) text += "\nStalls\n" + stall_table(chip).text(2, lines_shown);
    text += fmt::format("\nChart: {}\n", printable((chip_directory(directory, number) / page_name).string()));
  }
  return text;
}

std::string json_summary(const std::vector<const Simulation*>& chips, const std::filesystem::path& directory) {
  StringSink out;
  JsonWriter json(out, JsonStyle::indented);
  json.begin_object().begin_array("chips");
  for (std::size_t number = 0; number < chips.size(); ++number) {
    json.begin_object().member("output", chip_directory(directory, number).string());
    write_chip_members(json, *chips[number]);
    json.end_object();
  }
  json.end_array().end_object();
  return out.take();
}

}  // namespace hccl_diag::pipeline
