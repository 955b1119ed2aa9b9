#include "pipeline/schedule/hazards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "pipeline/schedule/ordering.hpp"
#include "pipeline/schedule/region_tree.hpp"

namespace hccl_diag::pipeline {
namespace {

/// The search gives up after this many comparisons, and that many more for each instruction.
constexpr std::int64_t base_effort = 100'000'000;
constexpr std::int64_t effort_per_instruction = 500;

template <class Visit>
void for_each_access(const Instruction& instruction, Visit visit) {
  for (const Index input : instruction.inputs) {
    if (input != none) visit(input, false);
  }
  if (instruction.output != none) visit(instruction.output, true);
}

/// For each buffer, whether it needs a closer look: several pipes use it and it is written. One write
/// to a buffer that starts invalid is harmless, since every reader waits for it.
std::vector<bool> contested_buffers(const Program& program) {
  struct Use {
    Index queue = none;
    bool shared = false;
    bool readable_early = false;
    Index writes = 0;
  };
  std::vector<Use> uses(program.operands().size());
  for (const Program::Operand& operand : program.operands())
    uses[operand.buffer].readable_early |= operand.tensor->valid;
  for (const Instruction& instruction : program.instructions()) {
    for_each_access(instruction, [&](Index tensor, bool writes) {
      Use& use = uses[program.operands()[tensor].buffer];
      use.shared |= use.queue != none && use.queue != instruction.queue;
      use.queue = instruction.queue;
      use.writes += writes ? 1 : 0;
    });
  }
  std::vector<bool> contested(uses.size());
  std::transform(uses.begin(), uses.end(), contested.begin(),
                 [](const Use& use) { return use.shared && use.writes > (use.readable_early ? 0 : 1); });
  return contested;
}

/// Replays the schedule, and compares each access with every other pipe's last read and write of the same elements.
/// If those are ordered before it, so are the earlier ones.
class HazardSearch {
 public:
  HazardSearch(const Program& program, const Schedule& schedule, const std::vector<bool>& contested)
      : program_(program), ordering_(program, schedule), places_(program.operands().size()) {
    const auto by_value = [](const Region* one, const Region* other) { return *one < *other; };
    std::map<Index, std::vector<Index>> tensors_of_buffer;
    for (Index tensor = 0; tensor < program.operands().size(); ++tensor) {
      const Index buffer = program.operands()[tensor].buffer;
      if (contested[buffer]) tensors_of_buffer[buffer].push_back(tensor);
    }
    for (const auto& [buffer, tensors] : tensors_of_buffer) {
      std::map<const Region*, Index, decltype(by_value)> positions(by_value);
      std::vector<const Region*> regions;
      for (const Index tensor : tensors) {
        const auto [entry, added] = positions.try_emplace(&program.tensor(tensor).region(), regions.size());
        if (added) regions.push_back(entry->first);
        places_[tensor] = {static_cast<Index>(buffers_.size()), entry->second};
      }
      buffers_.push_back({RegionTree(std::move(regions)), std::vector<std::vector<LastUse>>(positions.size())});
    }
  }

  Hazards run(const std::vector<Index>& by_end) && {
    const std::int64_t allowed = base_effort + effort_per_instruction * std::ssize(by_end);
    for (const Index index : by_end) {
      if (effort_ > allowed) return {std::move(found_), false};
      ordering_.visit(index);
      for_each_access(program_[index], [&](Index tensor, bool writes) { access(index, places_[tensor], writes); });
    }
    return {std::move(found_)};
  }

 private:
  struct Place {
    Index buffer = none;  ///< In `buffers_`.
    Index region = none;
  };
  struct LastUse {
    Index queue;
    Index read = none;
    Index write = none;
  };
  struct Buffer {
    RegionTree regions;
    std::vector<std::vector<LastUse>> uses;  ///< By region.
  };

  void access(Index instruction, Place place, bool writes) {
    if (place.buffer == none) return;
    Buffer& buffer = buffers_[place.buffer];
    const auto unordered = [&](Index earlier) { return earlier != none && !ordering_.precedes(earlier, instruction); };
    effort_ += static_cast<std::int64_t>(buffer.regions.find_overlaps(place.region, overlapping_));
    for (const std::size_t region : overlapping_) {
      effort_ += std::ssize(buffer.uses[region]);
      for (const LastUse& last : buffer.uses[region]) {
        if (unordered(last.write)) note({last.write, instruction, writes});
        if (writes && unordered(last.read)) note({instruction, last.read, false});
      }
    }

    const Index queue = program_[instruction].queue;
    std::vector<LastUse>& uses = buffer.uses[place.region];
    auto own = std::find_if(uses.begin(), uses.end(), [&](const LastUse& use) { return use.queue == queue; });
    if (own == uses.end()) own = uses.insert(own, {queue});
    (writes ? own->write : own->read) = instruction;
  }

  void note(Hazard hazard) {
    if (hazard.other_writes && hazard.writer < hazard.other) std::swap(hazard.writer, hazard.other);
    const Site* one = program_[hazard.writer].site;
    const Site* other = program_[hazard.other].site;
    if (hazard.other_writes && std::less<>()(other, one)) std::swap(one, other);
    const auto [entry, added] = by_lines_.try_emplace({one, other, hazard.other_writes}, found_.size());
    if (added) found_.push_back(hazard);
    ++found_[entry->second].count;
  }

  const Program& program_;
  Ordering ordering_;
  std::vector<Place> places_;  ///< By tensor.
  std::vector<Buffer> buffers_;
  std::vector<std::size_t> overlapping_;
  std::map<std::tuple<const Site*, const Site*, bool>, std::size_t> by_lines_;
  std::vector<Hazard> found_;
  std::int64_t effort_ = 0;
};

}  // namespace

Hazards find_hazards(const Program& program, const Schedule& schedule) {
  const std::vector<bool> contested = contested_buffers(program);
  if (std::find(contested.begin(), contested.end(), true) == contested.end()) return {};
  return HazardSearch(program, schedule, contested).run(schedule.by_end);
}

std::string describe(const Program& program, const Hazard& hazard) {
  const Tensor& buffer = program.tensor(program.operands()[program[hazard.writer].output].buffer);
  const bool blames_reader = !hazard.other_writes && buffer.memory() == Memory::gm;
  const Instruction& subject = program[blames_reader ? hazard.other : hazard.writer];
  const Instruction& rival = program[blames_reader ? hazard.writer : hazard.other];
  return fmt::format("{}: {} on {} {} {}, but no flag or tag orders it against the {} by {} on {} at {}{}",
                     subject.site->text_with_callers(), subject.name, program.queue_name(subject.queue),
                     blames_reader ? "reads" : "overwrites", buffer.description(),
                     blames_reader || hazard.other_writes ? "write" : "read", rival.name,
                     program.queue_name(rival.queue), rival.site->text_with_callers(),
                     hazard.count > 1 ? fmt::format(" (at least {} times)", hazard.count) : "");
}

}  // namespace hccl_diag::pipeline
