#include "pipeline/results/pie_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/charts/frame.hpp"
#include "io/output/html_page.hpp"
#include "pipeline/results/tables.hpp"

namespace hccl_diag::pipeline {
namespace {

/// The palette has this many colours.
constexpr std::size_t max_slices = 10;

constexpr std::string_view pie_css = R"(
#pie { display: flex; flex-wrap: wrap; gap: 24px 48px; align-items: center; justify-content: center; padding: 24px; }
#pie div { width: 300px; height: 300px; border-radius: 50%; }
#pie ul { padding: 0; list-style: none; }
#pie li { margin: 6px 0; padding-left: 8px; border-left: 20px solid; }
)";

/// The instructions with the most cycles first. Those that would not get a colour of their own are summed.
std::vector<InstructionStatistics> pie_slices(std::vector<InstructionStatistics> slices) {
  std::stable_sort(slices.begin(), slices.end(),
                   [](const auto& a, const auto& b) { return a.work.cycles > b.work.cycles; });
  while (slices.size() > max_slices) {
    slices[max_slices - 1].name = "Others";
    slices[max_slices - 1].work.cycles += slices.back().work.cycles;
    slices.pop_back();
  }
  return slices;
}

std::string pie_html(const Statistics& statistics) {
  std::string stops;
  std::string legend;
  double begin = 0;
  std::size_t number = 0;
  for (const auto& [name, work] : pie_slices(statistics.instructions)) {
    const std::string color = fmt::format("#{:06x}", chart::series_color(number++));
    const double percent = 100 * static_cast<double>(work.cycles) / static_cast<double>(statistics.total.cycles);
    stops += fmt::format(", {} {:.3f}% {:.3f}%", color, begin, begin + percent);
    legend += fmt::format(R"(<li style="border-color: {}">{}: {:.1f}%</li>)", color, escape_html(name), percent);
    begin += percent;
  }
  return fmt::format(R"html(<figure id="pie"><div style="background: conic-gradient(from 0deg{})"></div>)html"
                     "<ul>{}</ul></figure>\n",
                     stops, legend);
}

}  // namespace

void write_pie_page(const Simulation& simulation, Sink& out) {
  HtmlPage page("Cycles by instruction", fmt::format("{}. {}.", simulation.setup.chip, simulation.costs_note()));
  if (simulation.statistics.instructions.empty()) {
    page.paragraph("The program has no transfer and no computation.");
  } else {
    page.style(pie_css);
    page.raw(pie_html(simulation.statistics));
    page.note("These are shares of the work on all pipes and cores, not of the elapsed time. Flags are not counted.");
    page.table(instruction_table(simulation), "instructions");
  }
  out.write(page.html());
}

}  // namespace hccl_diag::pipeline
