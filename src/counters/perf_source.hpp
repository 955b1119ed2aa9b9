#pragma once

#include <optional>
#include <span>
#include <vector>

#include "counters/perf_group.hpp"
#include "counters/scheduler.hpp"
#include "events/counters.hpp"
#include "support/name_table.hpp"

namespace hccl_diag::counters {

/// One thread's perf groups. Under a budget each event takes a slot, and our scheduler multiplexes by enabling and
/// disabling groups. Without one, all stay enabled and only the kernel multiplexes. Coverage is the product of both.
class PerfSource final : private Source {
 public:
  /// Counting begins at the first sample.
  PerfSource(std::span<const PerfGroupSpec> groups, std::optional<std::uint32_t> budget, ThreadId thread,
             NameTable& names);
  PerfSource(const PerfSource&) = delete;
  PerfSource& operator=(const PerfSource&) = delete;

  /// Appends a sample of each event as of `now`, and then rotates the groups. Those that have no figures
  /// are left out unless `with_unavailable`.
  void sample(const ThreadSample& now, bool with_unavailable, std::vector<CounterSample>& samples);

 private:
  struct Group {
    PerfGroup perf;
    std::optional<GroupId> id;
    std::vector<CounterSample> totals;  ///< One for each event.
    GroupTimes ours;                    ///< This and `kernels` hold the times as of the last sample.
    GroupTimes kernels;
  };

  std::uint32_t slots(Domain) const override { return budget_; }
  std::optional<std::string> start(GroupId id, Domain) override;
  void stop(GroupId id) override { groups_[scheduled_[id]].perf.disable(); }

  void update(Group& group);
  void give_up(Group& group, CounterState state, std::string_view reason);

  NameTable& names_;
  std::uint32_t budget_;
  std::optional<std::uint64_t> first_cpu_ns_;
  std::uint64_t clock_ = 0;  ///< The thread's CPU time since the first sample.
  std::vector<Group> groups_;
  std::vector<std::size_t> scheduled_;  ///< Maps each GroupId to its index in `groups_`.
  Scheduler scheduler_;
};

}  // namespace hccl_diag::counters
