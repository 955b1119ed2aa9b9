#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "pipeline/schedule/scheduler.hpp"

namespace hccl_diag::pipeline {

/// Tells which instructions must end before another starts, whatever their durations: those that a chain of pipe
/// order, flags, tags and first writes leads from. Keeps a sparse vector clock for each queue.
class Ordering {
 public:
  Ordering(const Program& program, const Schedule& schedule);

  /// Call for every instruction in the order of `Schedule::by_end`.
  void visit(Index instruction);

  /// `later` must be the instruction visited last, and `earlier` one visited before it.
  bool precedes(Index earlier, Index later) const;

 private:
  /// For some queues, sorted, the last instruction of each that is known to have ended.
  using Clock = std::vector<std::pair<Index, Index>>;
  using SharedClock = std::shared_ptr<const Clock>;

  const Program& program_;
  const Schedule& schedule_;
  std::vector<SharedClock> of_queue_;
  std::vector<SharedClock> of_instruction_;  ///< Held only until the last of its dependants is visited.
  std::vector<Index> dependants_left_;
};

}  // namespace hccl_diag::pipeline
