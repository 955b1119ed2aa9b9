#include "counters/perf_source.hpp"

#include <cerrno>

#include "counters/scaling.hpp"
#include "support/text.hpp"

namespace hccl_diag::counters {
namespace {

/// The groups follow their thread, so there is just one set of slots.
constexpr Domain the_thread = 0;

}  // namespace

PerfSource::PerfSource(std::span<const PerfGroupSpec> groups, std::optional<std::uint32_t> budget, ThreadId thread,
                       NameTable& names)
    : names_(names), budget_(budget.value_or(max_events)), scheduler_(*this, [this] { return clock_; }) {
  std::uint8_t index = 0;
  for (const PerfGroupSpec& spec : groups) {
    Group& group = groups_.emplace_back(Group{.perf = PerfGroup(spec, thread)});
    for (const PerfEvent& event : group.perf.spec().events) {
      group.totals.push_back({.thread = thread,
                              .name = names_.intern(event.label()),
                              .group = static_cast<std::uint8_t>(groups_.size()),
                              .index = index++});
    }
    if (!group.perf.why_unavailable().empty()) {
      give_up(group, CounterState::unavailable, group.perf.why_unavailable());
      continue;
    }
    group.id = scheduler_.add({.slots = static_cast<std::uint32_t>(spec.events.size()), .pinned = spec.pinned});
    if (group.id) {
      scheduled_.push_back(groups_.size() - 1);
    } else {
      give_up(group, CounterState::unavailable, text("its group is larger than the budget of {} slots", budget_));
    }
  }
}

std::optional<std::string> PerfSource::start(GroupId id, Domain /*domain*/) {
  if (groups_[scheduled_[id]].perf.enable()) return std::nullopt;
  return "the kernel would not enable it: " + error_text(errno);
}

void PerfSource::sample(const ThreadSample& now, bool with_unavailable, std::vector<CounterSample>& samples) {
  if (!first_cpu_ns_) first_cpu_ns_ = now.cpu_ns;
  clock_ = now.cpu_ns - *first_cpu_ns_;
  for (Group& group : groups_) {
    update(group);
    for (CounterSample& total : group.totals) {
      total.time = now.time;
      if (with_unavailable || total.state != CounterState::unavailable) samples.push_back(total);
    }
  }
  if (scheduler_.wants_tick(the_thread)) {
    scheduler_.tick(the_thread);
  } else {
    scheduler_.schedule(the_thread);
  }
}

void PerfSource::update(Group& group) {
  if (!group.id) return;
  const GroupId id = *group.id;
  if (scheduler_.state(id) == GroupState::error) return give_up(group, CounterState::error, scheduler_.problem(id));
  const std::optional<PerfGroup::Reading> reading = group.perf.read();
  if (!reading) {
    scheduler_.disable(id);
    return give_up(group, CounterState::error, "the kernel found no free counters for this pinned group");
  }

  const GroupTimes ours = scheduler_.times(id);
  const GroupTimes kernels = {reading->times.enabled - group.kernels.enabled,
                              reading->times.running - group.kernels.running};
  const std::uint64_t running = share_of(ours.running - group.ours.running, kernels.running, kernels.enabled);
  group.ours = ours;
  group.kernels = reading->times;
  for (std::size_t event = 0; event < group.totals.size(); ++event) {
    CounterSample& total = group.totals[event];
    total.count = reading->counts[event];
    total.enabled_ns = ours.enabled;
    total.running_ns += running;
  }
}

void PerfSource::give_up(Group& group, CounterState state, std::string_view reason) {
  group.id.reset();
  for (CounterSample& total : group.totals) {
    total.state = state;
    total.reason = names_.intern(reason);
  }
}

}  // namespace hccl_diag::counters
