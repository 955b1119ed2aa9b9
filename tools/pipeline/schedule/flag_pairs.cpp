#include "pipeline/schedule/flag_pairs.hpp"

#include <algorithm>
#include <span>

#include "io/error.hpp"
#include "io/output/human.hpp"
#include "pipeline/schedule/problem_list.hpp"

namespace hccl_diag::pipeline {
namespace {

/// Sorts by flag, then sets before waits, then program order.
struct FlagUse {
  Flag flag;
  bool waits;
  Index instruction;

  auto operator<=>(const FlagUse&) const = default;
};

using FlagUses = std::span<const FlagUse>;

/// "set twice (at a.py:3 and at a.py:5)"
std::string uses_text(const Program& program, FlagUses uses, std::string_view verb) {
  if (uses.size() == 1) return fmt::format("{} at {}", verb, program[uses[0].instruction].site->text_with_callers());

  std::vector<const Site*> sites;
  std::string places;
  for (const FlagUse& use : uses) {
    const Site* site = program[use.instruction].site;
    if (std::find(sites.begin(), sites.end(), site) != sites.end()) continue;
    sites.push_back(site);
    places += (places.empty() ? "at " : " and at ") + site->text_with_callers();
  }
  return fmt::format("{} {} ({})", verb, uses.size() == 2 ? "twice" : counted(uses.size(), "time"), places);
}

std::string problem_text(const Program& program, FlagUses sets, FlagUses waits) {
  if (sets.empty()) return uses_text(program, waits, "awaited") + " but never set";
  if (waits.empty()) return uses_text(program, sets, "set") + " but never awaited";
  return uses_text(program, sets, "set") + " and " + uses_text(program, waits, "awaited");
}

}  // namespace

std::vector<Index> pair_flags(const Program& program) {
  std::vector<FlagUse> uses;
  for (Index index = 0; index < program.instructions().size(); ++index) {
    const Instruction& instruction = program[index];
    if (instruction.is_flag())
      uses.push_back({instruction.flag, instruction.kind == Instruction::Kind::wait_flag, index});
  }
  std::stable_sort(uses.begin(), uses.end());

  std::vector<Index> partners(program.instructions().size(), none);
  ProblemList problems;
  std::size_t set_count = 0;
  bool reused = false;
  for (auto first = uses.begin(); first != uses.end();) {
    const auto last = std::find_if(first, uses.end(), [&](const FlagUse& use) { return use.flag != first->flag; });
    const auto middle = std::find_if(first, last, [](const FlagUse& use) { return use.waits; });
    const FlagUses sets(first, middle);
    const FlagUses waits(middle, last);
    if (sets.size() == 1 && waits.size() == 1) {
      partners[sets[0].instruction] = waits[0].instruction;
      partners[waits[0].instruction] = sets[0].instruction;
    } else {
      problems.add([&] { return program.flag_name(first->flag) + " is " + problem_text(program, sets, waits); });
    }
    set_count += sets.size();
    reused |= sets.size() > 1 || waits.size() > 1;
    first = last;
  }
  if (problems.empty()) return partners;
  fail("flags do not pair up ({}, {}):{}{}", counted(set_count, "set"), counted(uses.size() - set_count, "wait"),
       problems.text(), reused ? "\nAn event id serves once per pair of pipes: give each use its own." : "");
}

}  // namespace hccl_diag::pipeline
