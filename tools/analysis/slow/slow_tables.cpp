#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "analysis/coverage/coverage.hpp"
#include "analysis/slow/slow_output.hpp"
#include "analysis/stacks/stack_output.hpp"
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

std::vector<Rank> ranks_by_blame(const SlowAnalysis& slow) {
  std::vector<std::tuple<double, double, Rank>> blame(slow.ranks.size());
  std::ranges::transform(slow.ranks, blame.begin(), [&](const RankEvidence& rank) {
    return std::tuple(-slow.cost_of(rank.rank), -slow.excess_of(rank.rank), rank.rank);
  });
  std::ranges::sort(blame);
  std::vector<Rank> ranks(blame.size());
  std::ranges::transform(blame, ranks.begin(), [](const auto& entry) { return std::get<Rank>(entry); });
  return ranks;
}

std::string_view rank_table_legend(const SlowAnalysis& slow) {
  return slow.has_launch_times_only()
             ? "Excess is the time between a rank's launches beyond that of its peers."
             : "Own time is the time outside calls, and excess the part beyond that of a rank's peers.";
}

Table rank_table(const SlowAnalysis& slow, const Job& job) {
  std::vector<std::string> headings = {"Rank", "Host", "Finding", "Cost", "Excess"};
  if (!slow.has_launch_times_only()) headings.insert(headings.end(), {"Own time", "Wait", "Transfer", "Came late by"});
  Table table(std::move(headings));
  for (const Rank rank : ranks_by_blame(slow)) {
    const double cost = slow.cost_of(rank);
    const char* finding = cost > 0                                          ? "culprit"
                          : std::ranges::binary_search(slow.suspects, rank) ? "suspect"
                          : std::ranges::binary_search(slow.victims, rank)  ? "victim"
                                                                            : "";
    std::vector<Cell> cells = {rank, job.find_rank(rank)->host, finding, Cell::duration(cost > 0 ? cost : NAN),
                               Cell::duration(slow.excess_of(rank))};
    if (!slow.has_launch_times_only()) {
      const RankTimes& times = slow.of(rank).times;
      for (const double time : {times.own, times.wait, times.transfer, times.lateness}) {
        cells.push_back(Cell::duration(time));
      }
    }
    table.add_row(std::move(cells));
  }
  return table;
}

Table culprit_table(const SlowAnalysis& slow, const Job& job) {
  Table table({"Culprit rank", "Host", "Process", "Cause", "Slow from", "Until", "Cost", "Of the job"});
  for (const Straggler& culprit : slow.culprits) {
    const RankRecord& rank = *job.find_rank(culprit.rank);
    const Period& when = culprit.period;
    table.add_row({rank.rank, rank.host,
                   rank.pid == 0 ? rank.program : fmt::format("{} (pid {})", rank.program, rank.pid),
                   cause_in_words(culprit), format_date_time(when.begin), format_date_time(when.end),
                   Cell::duration(culprit.cost), Cell::percent(culprit.cost / slow.span)});
  }
  return table;
}

Table finding_table(const SlowAnalysis& slow) {
  Table table({"Fix", "Ranks", "Gain", "Of the job"});
  for (const Finding& finding : slow.findings) {
    table.add_row({finding.kind == Finding::Kind::uneven_work ? "uneven work" : name_of(finding.kind),
                   format_ranges({finding.ranks.begin(), finding.ranks.end()}), Cell::duration(finding.gain),
                   Cell::percent(finding.gain / slow.span)});
  }
  return table;
}

Table slow_link_table(const SlowAnalysis& slow) {
  Table table({"Link or communicator", "Bandwidth", "Others", "Cost"});
  for (const SlowLink& link : slow.links.slow) {
    table.add_row({describe_route(link), Cell::bandwidth(link.bandwidth), Cell::bandwidth(link.usual_bandwidth),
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
  if (slow.has_launch_times_only()) {
    headings.emplace_back("Mean gap before");
  } else {
    headings.insert(headings.end(), {"Mean wait", "Mean transfer", "Algorithm bandwidth", "Bus bandwidth"});
  }
  Table table(std::move(headings));
  for (const auto& [key, cost] : rows) {
    std::vector<Cell> cells = {name_of(key.kind), Cell::bytes(cost.bytes / cost.calls), Cell::count(cost.calls)};
    if (by_communicator) cells.insert(cells.begin(), key.comm);
    if (slow.has_launch_times_only()) {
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
  if (!slow.culprits.empty() && slow.culprits[0].in_python && !slow.culprits[0].in_python->stack.empty()) {
    text += fmt::format("\nRank {} lost the time in\n{}", slow.culprits[0].rank,
                        stack_text(slow.culprits[0].in_python->stack));
  }
  text += fmt::format("\n{}.\n{} {}\n", printable(describe_job(job)), describe_timing(job.timing), slow.clocks);

  const auto add_table = [&](std::string_view title, const Table& table, std::size_t rows) {
    if (!table.empty()) text += fmt::format("\n{}\n{}", title, table.text(2, rows));
  };
  if (std::isfinite(slow.balanced_speedup())) {
    text += fmt::format(
        "With all work shared out evenly, the job would run {:.2f} times as fast. The unchanged replay is {} from the "
        "recording.\n",
        slow.balanced_speedup(), format_percent(slow.replay_error()));
  }
  if (slow.findings.size() > 1) add_table("Findings. Their gains need not add up.", finding_table(slow), rows_in_text);
  if (slow.known_share() > 0) {
    add_table(fmt::format("Ranks. {}", rank_table_legend(slow)), rank_table(slow, job),
              std::clamp(slow.culprits.size() + 2, rows_in_text, 4 * rows_in_text));
  }
  add_table("Slow links", slow_link_table(slow), rows_in_text);
  add_table(slow.has_launch_times_only() ? "Ops" : "Ops. Bandwidth counts transfer time only.", op_table(slow, false),
            rows_in_text);
  if (!slow.steps.times.empty()) {
    text += fmt::format("\nStep time ({}{}, median {})\n  {}\n", counted(slow.steps.times.size(), "step"),
                        slow.steps.inferred ? " inferred from the sequence of ops" : "",
                        format_duration(slow.steps.median_duration()), step_sparkline(slow.steps));
  }
  return text;
}

}  // namespace hccl_diag::collectives
