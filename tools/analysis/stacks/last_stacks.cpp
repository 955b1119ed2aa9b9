#include "analysis/stacks/last_stacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/stacks/stack_output.hpp"
#include "io/console.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_printed_groups = 6;

std::string problem_of(const RankRecord& rank) {
  if (rank.last_stack_is != LastStack::unread) return {};
  const auto still_hides = [](const Gap& gap) { return gap.hides_calls() && gap.period.end == end_of_time; };
  if (std::ranges::any_of(rank.gaps, still_hides)) return "the capture is off or incomplete; see `hccl-diag ctl`";
  constexpr std::string_view untried =
      "nobody read it from outside: install py-spy, and run `hccl-diag hang` on its host";
  return fmt::format("a thread seems to keep the GIL, and {}",
                     rank.stack_problem.empty() ? untried : rank.stack_problem);
}

std::string heading_of(const StackGroup& group) {
  const bool is_one = group.ranks.size() == 1;
  std::string ranks = format_ranks(group.ranks);
  ranks.front() = 'R';
  if (group.kind == LastStack::none) return fmt::format("{} made {} last op in", ranks, is_one ? "its" : "their");
  if (group.kind == LastStack::raised) return ranks + " ended by an exception in";
  if (group.kind == LastStack::current) return fmt::format("{} {} last in", ranks, is_one ? "was" : "were");
  return fmt::format("{} {} no Python stack: {}.", ranks, is_one ? "has" : "have", printable(group.problem));
}

}  // namespace

std::vector<StackGroup> group_last_stacks(const Job& job, std::span<const Rank> blamed) {
  const std::set<Rank> is_blamed(blamed.begin(), blamed.end());
  std::map<std::tuple<bool, LastStack, std::string>, std::size_t> group_indices;
  std::vector<StackGroup> groups;
  for (const RankRecord& rank : job.ranks) {
    if (rank.last_stack.empty() && rank.last_stack_is != LastStack::unread) continue;
    const LastStack kind = rank.last_stack_is;
    std::string words = problem_of(rank);
    for (const Frame& frame : rank.last_stack) words += describe(frame);
    const auto [entry, is_new] = group_indices.try_emplace({is_blamed.contains(rank.rank), kind, words}, groups.size());
    if (is_new) groups.push_back({{}, is_blamed.contains(rank.rank), kind, rank.last_stack, problem_of(rank)});
    groups[entry->second].ranks.push_back(rank.rank);
  }
  std::ranges::stable_sort(groups, {},
                           [](const StackGroup& group) { return std::pair(!group.is_blamed, group.ranks.size()); });
  return groups;
}

std::string stack_groups_text(std::span<const StackGroup> groups) {
  std::string text;
  for (const StackGroup& group : groups.first(std::min(groups.size(), most_printed_groups))) {
    text += fmt::format("{}\n{}", heading_of(group), stack_text(group.stack));
  }
  if (groups.size() > most_printed_groups) {
    text += fmt::format("--json has {}.\n", counted(groups.size() - most_printed_groups, "more stack"));
  }
  return text;
}

Table stack_group_table(std::span<const StackGroup> groups) {
  Table table({"Ranks", "Last in", "Called from"});
  for (const StackGroup& group : groups) {
    std::string callers;
    for (std::size_t at = 1; at < group.stack.size(); ++at) callers += (at > 1 ? ", " : "") + describe(group.stack[at]);
    const std::string innermost = group.stack.empty() ? "Unknown: " + group.problem : describe(group.stack.front());
    table.add_row({format_ranges({group.ranks.begin(), group.ranks.end()}),
                   innermost + (group.kind == LastStack::raised ? ", which raised" : ""), callers});
  }
  return table;
}

void write_stack_groups(JsonWriter& json, std::span<const StackGroup> groups) {
  json.begin_array("stacks");
  for (const StackGroup& group : groups) {
    json.begin_object().member("ranks", group.ranks).member("raised", group.kind == LastStack::raised);
    json.member("problem", group.problem.empty() ? std::nullopt : std::optional(group.problem));
    write_stack(json, group.stack);
    json.end_object();
  }
  json.end_array();
}

}  // namespace hccl_diag::collectives
