#include "pipeline/results/chart_page.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "io/charts/frame.hpp"
#include "io/output/html_page.hpp"
#include "io/output/human.hpp"
#include "io/output/json_writer.hpp"
#include "pipeline/results/chart_layout.hpp"
#include "pipeline/results/tables.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr std::string_view chart_page_css =
#include "embedded/chart_page.css.inc"
    ;
constexpr std::string_view chart_page_js =
#include "embedded/chart_page.js.inc"
    ;

constexpr std::string_view chart_html = R"(<div id="controls">
<button id="zoom-in">Zoom in</button><button id="zoom-out">Zoom out</button><button id="zoom-all">Show all</button>
<label><input type="checkbox" id="show-arrows" checked> Flag arrows</label>
<label><input type="checkbox" id="only-critical"> Critical path only</label>
<span id="legend"></span></div>
<div id="chart"><canvas tabindex="0" role="img" aria-label="Instruction pipeline chart"></canvas><div id="tip" hidden></div></div>
<p id="selection" hidden><span id="selected"></span>
<button id="zoom-selected">Zoom to it</button><button id="other-end"></button></p>
<p class="note" id="view" aria-live="polite"></p>
)";

/// Instructions that differ only in when they ran share one description, which keeps the page small.
class Descriptions {
 public:
  explicit Descriptions(const Program& program) : program_(program) {}

  std::size_t number_of(Index index) {
    const Instruction& instruction = program_[index];
    const Key key(instruction.site, instruction.name.data(), instruction.cycles, instruction.amount);
    const auto [entry, added] = numbers_.try_emplace(key, examples_.size());
    if (added) examples_.push_back(index);
    return entry->second;
  }

  void write(JsonWriter& json) const {
    json.begin_array("descriptions");
    for (const Index index : examples_) {
      const Instruction& instruction = program_[index];
      const bool moves = instruction.kind == Instruction::Kind::transfer;
      json.begin_object().member("name", instruction.name).member("kind", chart_kind(instruction));
      json.member("cycles", instruction.cycles).member("site", instruction.site->text_with_callers());
      if (!instruction.is_flag()) json.member("amount", counted(instruction.amount, moves ? "byte" : "operation"));
      json.end_object();
    }
    json.end_array();
  }

 private:
  using Key = std::tuple<const Site*, const char*, std::int64_t, std::int64_t>;

  const Program& program_;
  std::map<Key, std::size_t> numbers_;
  std::vector<Index> examples_;
};

/// A lane has three numbers per instruction: its stall, its description, and 1 if it is critical. An arrow is five:
/// the lane and position of the set, those of the wait, and the event id.
std::string chart_data(const Simulation& simulation) {
  const Program& program = simulation.program;
  const Schedule& schedule = simulation.schedule;
  const ChartLayout layout(simulation);
  Descriptions descriptions(program);
  std::vector<Index> position_in_lane(program.instructions().size());

  StringSink out;
  JsonWriter json(out);
  json.begin_object().member("total", schedule.total_cycles).begin_array("kinds");
  for (std::size_t kind = 0; kind < chart_kinds.size(); ++kind) {
    json.begin_object().member("name", chart_kinds[kind]);
    json.member("color", fmt::format("#{:06x}", chart::series_color(kind))).end_object();
  }
  json.end_array().begin_array("lanes");
  for (const PipeStatistics& pipe : simulation.statistics.pipes) {
    json.begin_object().member("name", program.queue_name(pipe.queue)).begin_array("instructions");
    Index position = 0;
    for (const Index index : schedule.queues[pipe.queue]) {
      position_in_lane[index] = position++;
      json.value(schedule[index].start - schedule.pipe_free_from(index)).value(descriptions.number_of(index));
      json.value(layout.critical[index] ? 1 : 0);
    }
    json.end_array().end_object();
  }
  json.end_array().begin_array("arrows");
  for (const Index wait : schedule.by_end) {
    if (program[wait].kind != Instruction::Kind::wait_flag) continue;
    for (const Index end : {schedule[wait].awaited[0], wait}) {
      json.value(layout.lane_of_queue[program[end].queue]).value(position_in_lane[end]);
    }
    json.value(program[wait].flag.id);
  }
  descriptions.write(json.end_array());
  json.end_object();
  return out.take();
}

void add_table(HtmlPage& page, std::string_view heading, std::string_view note, const Table& table,
               std::string_view id) {
  if (table.empty()) return;
  page.section(heading);
  page.note(note);
  page.table(table, id);
}

}  // namespace

void write_chart_page(const Simulation& simulation, Sink& out) {
  HtmlPage page("Instruction pipeline", fmt::format("{}. {}.", simulation.setup.chip, simulation.costs_note()));
  page.facts({{"Predicted time", total_time_text(simulation)},
              {"Instructions", format_count(simulation.program.instructions().size())},
              {"Data moved", format_bytes(static_cast<double>(simulation.statistics.total.bytes))}});
  if (!simulation.warnings.empty()) {
    page.verdict(Tone::warning, counted(simulation.warnings.size(), "warning"));
    page.list(simulation.warnings);
  }

  page.section("Chart");
  page.note(
      "Drag to pan. To zoom, drag along the axis or with Shift, scroll with Ctrl, double-click, or press + and -. "
      "Click an instruction to select it; a flag then leads to its other end. The critical path is outlined.");
  page.raw(chart_html);
  page.style(chart_page_css);
  page.json_data("pipeline", chart_data(simulation));
  page.script(chart_page_js);

  add_table(page, "Pipes", "Shares of the total time. Critical is the part of the critical path that runs on the pipe.",
            pipe_table(simulation), "pipes");
  add_table(page, "Critical path", "The total falls only if one of these gets shorter, or stops waiting for another.",
            critical_path_table(simulation), "critical-path");
  add_table(page, "Stalls", "Cycles in which a pipe had work but could not start it.", stall_table(simulation),
            "stalls");
  add_table(page, "Instructions", "Summed over all cores.", instruction_table(simulation), "instructions");
  out.write(page.html());
}

}  // namespace hccl_diag::pipeline
