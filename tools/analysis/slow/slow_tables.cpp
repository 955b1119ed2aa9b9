#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "analysis/coverage/coverage.hpp"
#include "analysis/slow/slow_output.hpp"
#include "io/console.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t rows_in_text = 8;
constexpr std::size_t sparkline_width = 60;

/// The mean step time of each stretch of the run, as bars that start from 0.
std::string step_sparkline(const Steps& steps) {
  constexpr std::array bars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t count = steps.times.size();
  std::vector<double> means(std::min(count, sparkline_width));
  for (std::size_t column = 0; column < means.size(); ++column) {
    const std::size_t first = column * count / means.size();
    const std::size_t last = (column + 1) * count / means.size();
    for (std::size_t step = first; step < last; ++step) means[column] += steps.times[step].duration() / (last - first);
  }
  const double highest = std::max(1.0, std::ranges::max(means));
  std::string line;
  for (const double mean : means) line += bars.at(std::lround(mean / highest * (bars.size() - 1)));
  return fmt::format("{}  0 to {}", line, format_duration(highest));
}

}  // namespace

std::vector<std::size_t> places_by_blame(const SlowAnalysis& slow) {
  std::vector<std::pair<double, double>> blame;
  for (std::size_t place = 0; place < slow.times.size(); ++place)
    blame.emplace_back(slow.cost_of(place), slow.excess_of(place));
  std::vector<std::size_t> places(blame.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater(), [&](std::size_t place) { return blame[place]; });
  return places;
}

std::string_view rank_table_legend(const SlowAnalysis& slow) {
  return slow.from_launch_gaps
             ? "Excess is the time between a rank's launches beyond that of its peers."
             : "Own time is the time outside calls, and excess the part beyond that of a rank's peers.";
}

Table rank_table(const SlowAnalysis& slow, const Job& job) {
  std::vector<std::string> headings = {"Rank", "Host", "Finding", "Cost", "Excess"};
  if (!slow.from_launch_gaps) headings.insert(headings.end(), {"Own time", "Wait", "Transfer", "Came late by"});
  Table table(std::move(headings));
  for (const std::size_t place : places_by_blame(slow)) {
    const double cost = slow.cost_of(place);
    const RankRecord& rank = job.ranks[place];
    const char* finding = cost > 0 ? "culprit" : std::ranges::binary_search(slow.victims, rank.rank) ? "victim" : "";
    std::vector<Cell> cells = {rank.rank, rank.host, finding, Cell::duration(cost > 0 ? cost : NAN),
                               Cell::duration(slow.excess_of(place))};
    if (!slow.from_launch_gaps) {
      const RankTimes& times = slow.times[place];
      for (const double time : {times.own, times.wait, times.transfer, slow.lateness[place]}) {
        cells.push_back(Cell::duration(time));
      }
    }
    table.add_row(std::move(cells));
  }
  return table;
}

Table culprit_table(const SlowAnalysis& slow, const Job& job) {
  Table table({"Culprit rank", "Host", "Process", "Cause", "Slow from", "Until", "Cost", "Of the job"});
  for (std::size_t index = 0; index < slow.stragglers.culprits.size(); ++index) {
    const Straggler& culprit = slow.stragglers.culprits[index];
    const RankRecord& rank = job.ranks[culprit.place];
    const Period when = slow.rounds.period(culprit.rounds);
    table.add_row({rank.rank, rank.host,
                   rank.pid == 0 ? rank.program : fmt::format("{} (pid {})", rank.program, rank.pid),
                   name_of(slow.causes[index].cause), format_date_time(when.begin), format_date_time(when.end),
                   Cell::duration(culprit.cost), Cell::percent(culprit.cost / slow.span())});
  }
  return table;
}

Table slow_link_table(const SlowAnalysis& slow, const Job& job) {
  Table table({"Link or communicator", "Bandwidth", "Others", "Added time"});
  for (const SlowLink& link : slow.links.slow) {
    table.add_row({describe_route(link, job), Cell::bandwidth(link.bandwidth), Cell::bandwidth(link.usual_bandwidth),
                   Cell::duration(link.cost)});
  }
  return table;
}

Table op_table(const SlowAnalysis& slow, bool by_communicator) {
  std::vector<std::pair<OpKey, OpCost>> rows;
  if (by_communicator) {
    for (const auto& [key, series] : slow.ops) rows.emplace_back(key, series.total());
  } else {
    std::ranges::copy(by_kind_and_size(slow.ops), std::back_inserter(rows));
  }
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) {
    return row.second.wait + row.second.transfer + row.second.launch_gap;
  });

  std::vector<std::string> headings = {"Op", "Mean size", "Calls"};
  if (by_communicator) headings.insert(headings.begin(), "Communicator");
  if (slow.from_launch_gaps) {
    headings.emplace_back("Mean gap before");
  } else {
    headings.insert(headings.end(), {"Mean wait", "Mean transfer", "Algorithm bandwidth", "Bus bandwidth"});
  }
  Table table(std::move(headings));
  for (const auto& [key, cost] : rows) {
    std::vector<Cell> cells = {name_of(key.kind), Cell::bytes(cost.bytes / cost.calls), Cell::count(cost.calls)};
    if (by_communicator) cells.insert(cells.begin(), key.comm);
    if (slow.from_launch_gaps) {
      cells.push_back(Cell::duration(cost.launch_gap / cost.calls));
    } else {
      cells.insert(cells.end(), {Cell::duration(cost.wait / cost.calls), Cell::duration(cost.transfer / cost.calls),
                                 Cell::bandwidth(cost.algorithm_bandwidth()), Cell::bandwidth(cost.bus_bandwidth())});
    }
    table.add_row(std::move(cells));
  }
  return table;
}

std::string slow_text(const SlowAnalysis& slow, const Job& job) {
  const SlowWords words = put_into_words(slow, job);
  std::string text = printable(words.headline) + '\n';
  for (const std::string& finding : words.findings) text += printable(finding) + '\n';
  for (const std::string& caveat : words.caveats) text += "Note: " + printable(caveat) + '\n';
  text +=
      fmt::format("\n{}.\n{} {}\n", printable(describe_job(job)), describe_timing(job.timing), slow.clocks.describe());

  const auto add_table = [&](std::string_view title, const Table& table, std::size_t rows) {
    if (!table.empty()) text += fmt::format("\n{}\n{}", title, table.text(2, rows));
  };
  if (slow.known_share > 0) {
    add_table(fmt::format("Ranks. {}", rank_table_legend(slow)), rank_table(slow, job),
              std::clamp(slow.stragglers.culprits.size() + 2, rows_in_text, 4 * rows_in_text));
  }
  add_table("Slow links", slow_link_table(slow, job), rows_in_text);
  add_table(slow.from_launch_gaps ? "Ops" : "Ops. Bandwidth counts transfer time only.", op_table(slow, false),
            rows_in_text);
  if (!slow.steps.times.empty()) {
    text += fmt::format("\nStep time ({}{}, median {})\n  {}\n", counted(slow.steps.times.size(), "step"),
                        slow.steps.inferred ? " inferred from the sequence of ops" : "",
                        format_duration(slow.steps.median_duration()), step_sparkline(slow.steps));
  }
  return text;
}

}  // namespace hccl_diag::collectives
