#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "counters/perf_events.hpp"
#include "counters/scheduler.hpp"
#include "events/ids.hpp"
#include "support/descriptor.hpp"

namespace hccl_diag::counters {

/// One group opened through perf_event_open. It follows its thread over all CPUs, and starts out disabled.
class PerfGroup {
 public:
  struct Reading {
    GroupTimes times;  ///< By the kernel's clock: running is less than enabled if the kernel multiplexes.
    std::array<std::uint64_t, max_events> counts{};
  };

  /// Opens all of its events or none. Where only user mode may be counted, events narrow to that.
  PerfGroup(PerfGroupSpec spec, ThreadId thread);

  const PerfGroupSpec& spec() const { return spec_; }

  /// Says why the group could not be opened. It is empty if the group is open.
  const std::string& why_unavailable() const { return why_unavailable_; }

  bool enable() const;
  void disable() const;

  /// Empty once the kernel has put this pinned group into its error state.
  std::optional<Reading> read() const;

 private:
  /// Returns the reason if the event cannot be opened, and otherwise an empty text.
  std::string open(PerfEvent& event, ThreadId thread);

  PerfGroupSpec spec_;
  std::vector<Descriptor> events_;
  std::string why_unavailable_;
};

}  // namespace hccl_diag::counters
