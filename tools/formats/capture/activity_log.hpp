#pragma once

#include <optional>
#include <vector>

#include "backends/capture/reader/ring_reader.hpp"
#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

/// An interpreter is sampled at least twice a second. After this long without a sample, it is not answering.
inline constexpr Time longest_sampling_pause = second;

/// Turns what a capture says of its process's interpreter into stacks, samples and garbage collections.
class ActivityLog {
 public:
  /// In order of time. What lies outside the window counts only towards the last stack.
  void add(const Activity& activity, const Period& window);
  void add(const capture::StackDump& dump) { dump_ = dump; }

  /// Keeps only what the last stack needs.
  void forget_the_past() { activities_.clear(); }

  /// `record.life` must be set.
  void fill(RankRecord& record, const capture::Definitions& definitions) const;

 private:
  void fill_last_stack(RankRecord& record, const capture::Definitions& definitions) const;

  std::vector<Activity> activities_;
  std::optional<Activity> last_;  ///< Never a garbage collection.
  capture::StackDump dump_;
};

}  // namespace hccl_diag::collectives
