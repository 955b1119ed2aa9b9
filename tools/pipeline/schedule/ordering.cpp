#include "pipeline/schedule/ordering.hpp"

#include <algorithm>
#include <iterator>

namespace hccl_diag::pipeline {

Ordering::Ordering(const Program& program, const Schedule& schedule)
    : program_(program),
      schedule_(schedule),
      of_queue_(program.queue_count(), std::make_shared<const Clock>()),
      of_instruction_(program.instructions().size()),
      dependants_left_(program.instructions().size()) {
  for (const Timing& timing : schedule.timings) {
    for (const Index awaited : timing.awaited) {
      if (awaited != none) ++dependants_left_[awaited];
    }
  }
}

void Ordering::visit(Index instruction) {
  SharedClock& clock = of_queue_[program_[instruction].queue];
  for (const Index awaited : schedule_[instruction].awaited) {
    if (awaited == none) continue;
    if (!precedes(awaited, instruction)) {
      const Clock& theirs = *of_instruction_[awaited];
      const std::pair itself(program_[awaited].queue, awaited);
      Clock joined;
      joined.reserve(clock->size() + theirs.size() + 1);
      std::merge(clock->begin(), clock->end(), theirs.begin(), theirs.end(), std::back_inserter(joined));
      joined.insert(std::upper_bound(joined.begin(), joined.end(), itself), itself);
      // Of the entries for one queue, the last is the latest.
      const auto same_queue = [](const auto& one, const auto& other) { return one.first == other.first; };
      joined.erase(joined.begin(), std::unique(joined.rbegin(), joined.rend(), same_queue).base());
      clock = std::make_shared<const Clock>(std::move(joined));
    }
    if (--dependants_left_[awaited] == 0) of_instruction_[awaited].reset();
  }
  if (dependants_left_[instruction] > 0) of_instruction_[instruction] = clock;
}

bool Ordering::precedes(Index earlier, Index later) const {
  const Index queue = program_[earlier].queue;
  if (queue == program_[later].queue) return true;
  const Clock& clock = *of_queue_[program_[later].queue];
  const auto known = std::lower_bound(clock.begin(), clock.end(), std::pair(queue, earlier));
  return known != clock.end() && known->first == queue;
}

}  // namespace hccl_diag::pipeline
