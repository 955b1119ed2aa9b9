#include "pipeline/schedule/bottlenecks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace hccl_diag::pipeline {
namespace {

/// The place in `awaited` of what ended last. The instruction must have stalled.
std::size_t last_awaited(const Schedule& schedule, Index instruction) {
  const Timing& timing = schedule[instruction];
  const auto released_it = [&](Index other) { return other != none && schedule[other].end == timing.start; };
  return std::find_if(timing.awaited.begin(), timing.awaited.end(), released_it) - timing.awaited.begin();
}

struct StallGroup {
  Stall stall;
  std::size_t place;
  std::int64_t lowest;  ///< The lowest of the event ids or tags.
  std::int64_t highest;
};

std::string awaited_text(const Program& program, const StallGroup& group) {
  const Instruction& waiter = program[group.stall.waiter];
  const auto numbers = [&](std::string_view noun) {
    if (group.lowest == group.highest) return fmt::format("{} {}", noun, group.lowest);
    return fmt::format("{}s {} to {}", noun, group.lowest, group.highest);
  };
  if (waiter.is_flag()) return fmt::format("flag {} {}", program.flag_pipes(waiter.flag), numbers("id"));
  if (waiter.kind == Instruction::Kind::transfer && group.place == Timing::tagger) {
    return fmt::format("{} on {}", numbers("tag"), program.tensor(waiter.inputs[0]).description());
  }
  return program.tensor(waiter.inputs[group.place]).description();
}

}  // namespace

std::vector<Index> critical_path(const Schedule& schedule) {
  std::vector<Index> path;
  for (Index step = schedule.by_end.empty() ? none : schedule.by_end.back(); step != none;) {
    path.push_back(step);
    const Timing& timing = schedule[step];
    const bool stalled = timing.start > schedule.pipe_free_from(step);
    step = stalled ? timing.awaited.at(last_awaited(schedule, step)) : timing.previous;
  }
  std::reverse(path.begin(), path.end());
  return path;
}

std::vector<Stall> find_stalls(const Program& program, const Schedule& schedule) {
  using Key = std::tuple<Index, const Site*, std::size_t, Index, const Site*>;
  std::map<Key, StallGroup> groups;
  for (Index index = 0; index < program.instructions().size(); ++index) {
    const std::int64_t cycles = schedule[index].start - schedule.pipe_free_from(index);
    if (cycles == 0) continue;
    const Instruction& waiter = program[index];
    const std::size_t place = last_awaited(schedule, index);
    const Index provider = schedule[index].awaited.at(place);
    const std::int64_t number = waiter.is_flag() ? waiter.flag.id : waiter.expects_tag;

    const Key key(waiter.queue, waiter.site, place, program[provider].queue, program[provider].site);
    const StallGroup first{{.queue = waiter.queue, .waiter = index, .provider = provider}, place, number, number};
    StallGroup& group = groups.try_emplace(key, first).first->second;
    group.stall.count += 1;
    group.stall.cycles += cycles;
    group.lowest = std::min(group.lowest, number);
    group.highest = std::max(group.highest, number);
  }

  std::vector<Stall> stalls;
  for (auto& [key, group] : groups) {
    group.stall.awaited = awaited_text(program, group);
    stalls.push_back(std::move(group.stall));
  }
  std::sort(stalls.begin(), stalls.end(), [](const Stall& one, const Stall& other) {
    return std::tie(other.cycles, one.waiter) < std::tie(one.cycles, other.waiter);
  });
  return stalls;
}

}  // namespace hccl_diag::pipeline
