#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "analysis/hang/hang_output.hpp"
#include "analysis/stacks/stack_output.hpp"
#include "backends/capture/format/control.hpp"
#include "io/output/human.hpp"
#include "io/output/utf8.hpp"
#include "live/watch/watch_output.hpp"

namespace hccl_diag::collectives::watch {
namespace {

void add_wrapped(std::vector<std::string>& lines, const std::string& paragraph, std::size_t columns) {
  std::istringstream words(printable(paragraph));
  lines.emplace_back();
  for (std::string word; words >> word;) {
    if (!lines.back().empty() && display_width(lines.back()) + 1 + display_width(word) > columns) lines.emplace_back();
    lines.back() += (lines.back().empty() ? "" : " ") + word;
  }
}

std::string census(const Status& status) {
  std::string text = counted(status.ranks.size(), "rank");
  const char* separator = ": ";
  for (std::size_t state = 0; state < rank_state_names.size(); ++state) {
    const auto count = std::ranges::count(status.ranks, static_cast<RankState>(state), &RankStatus::state);
    if (count != 0) text += fmt::format("{}{} {}", std::exchange(separator, ", "), count, rank_state_names[state]);
  }
  return text;
}

Table rank_table(const Status& status) {
  std::set<Rank> culprits;
  for (const hang::Culprit& culprit : status.diagnosis.culprits) culprits.insert(culprit.rank);
  std::vector<const RankStatus*> order;
  order.reserve(status.ranks.size());
  for (const RankStatus& rank : status.ranks) order.push_back(&rank);
  std::ranges::stable_sort(
      order, {}, [&](const RankStatus* rank) { return std::pair(!culprits.contains(rank->rank), rank->state); });

  Table table({"Rank", "Host", "State", "Quiet for", "Calls", "Level", "Last call"});
  for (const RankStatus* rank : order) {
    const std::string state = fmt::format("{}{}", rank_state_names.at(static_cast<std::size_t>(rank->state)),
                                          culprits.contains(rank->rank) ? ", blamed" : "");
    if (rank->state == RankState::missing) {
      table.add_row({rank->rank, "", state});
    } else {
      table.add_row({rank->rank, shortened(rank->host, 20), state, Cell::duration(static_cast<double>(rank->quiet)),
                     Cell::count(rank->calls), capture::name_of(rank->level),
                     rank->call ? hang::describe(*rank->call) : ""});
    }
  }
  return table;
}

}  // namespace

std::string screen_text(const Status& status, Time now, std::size_t columns, std::size_t rows) {
  const std::string attempt = status.job.attempt > 1 ? fmt::format("attempt {}, ", status.job.attempt) : "";
  std::vector<std::string> lines = {fmt::format("{}  {}  {}{}", format_date_time(now),
                                                hang::name_of(status.diagnosis.verdict), attempt, census(status))};
  add_wrapped(lines, status.summary, columns);
  constexpr std::size_t most_stacks = 3;
  const std::vector<StackGroup> stacks = hang::stacks_of(status.diagnosis, status.job);
  for (const StackGroup& group : std::span(stacks).first(std::min(stacks.size(), most_stacks))) {
    const std::string place = group.stack.empty() ? "unknown, as " + group.problem : describe_briefly(group.stack);
    add_wrapped(lines, fmt::format("Python of {}: {}", format_ranks(group.ranks), place), columns);
  }
  lines.emplace_back();
  if (!status.ranks.empty()) {
    constexpr std::size_t heading_and_count = 2;
    std::istringstream table(rank_table(status).text(0, rows - std::min(rows, lines.size() + heading_and_count)));
    for (std::string line; std::getline(table, line);) lines.push_back(line);
  }
  lines.resize(std::min(lines.size(), rows));

  std::string text;
  for (const std::string& line : lines) text += shortened(line, columns) + '\n';
  return text;
}

}  // namespace hccl_diag::collectives::watch
