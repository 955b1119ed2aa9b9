// The several events that one call leaves in a trace, and how they are put together.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <tuple>

#include "formats/profiler_trace/rank_trace.hpp"
#include "formats/source/launch_table.hpp"

namespace hccl_diag::collectives::profiler_trace {

struct HostRange {
  Period time;
  Arguments arguments;
  ThreadId thread = 0;
};

/// Ranges that do not nest within one another.
class HostRanges {
 public:
  void add(const HostRange& range) { ranges_.push_back(range); }
  /// Call it between `add` and `at`.
  void sort();
  /// Null if the thread is in none at that time.
  const HostRange* at(ThreadId thread, Time time) const;
  const std::deque<HostRange>& all() const { return ranges_; }

 private:
  std::deque<HostRange> ranges_;
};

/// On the host, a call leaves nested events: the operator, its parameters, the backend's range, and the launch of a
/// kernel.
struct CallEvents {
  struct Kernel {
    TracedCall call;
    std::optional<std::uint32_t> launch;  ///< The id of its launch, until that launch is found.
    OpKind named_kind = OpKind::unknown;  ///< What its name suggests, which is the last resort.
  };

  HostRanges operators;   ///< `c10d::...`, which only gloo's calls need.
  HostRanges parameters;  ///< `record_param_comms`
  HostRanges enqueues;    ///< `nccl:...` and `hccl:...`
  HostRanges gloo_work;   ///< `gloo:...`, mostly on worker threads.
  std::deque<Kernel> kernels;

  /// Gives the kernels their launches, and drops those launches that no later kernel of a call can need.
  void take_launches(LaunchTable& sorted_launches);
  /// In a trace without the card's activity, the enqueues stand for the kernels.
  std::deque<TracedCall> take_calls(bool has_card_activity);
};

}  // namespace hccl_diag::collectives::profiler_trace
