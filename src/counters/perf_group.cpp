#include "counters/perf_group.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "support/text.hpp"

namespace hccl_diag::counters {
namespace {

Descriptor open_event(const PerfEvent& event, ThreadId thread, int leader, bool pinned) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_GROUP;
  attributes.disabled = leader < 0;
  attributes.pinned = leader < 0 && pinned;
  attributes.exclude_kernel = event.user && !event.kernel;
  attributes.exclude_user = event.kernel && !event.user;
  attributes.exclude_hv = event.user || event.kernel;
  const int any_cpu = -1;
  return Descriptor::adopt(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, thread, any_cpu, leader, PERF_FLAG_FD_CLOEXEC)));
}

bool is_denial(int error) { return error == EACCES || error == EPERM; }

std::string explain_refusal(int error) {
  if (is_denial(error)) return "not permitted; see kernel.perf_event_paranoid, or the container's seccomp profile";
  if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)
    return "this CPU or virtual machine has no such counter";
  if (error == EINVAL || error == ENOSPC) return "the CPU cannot count it, or not together with the rest of its group";
  if (error == ENOSYS) return "this kernel or sandbox has no perf_event_open";
  return error_text(error);
}

}  // namespace

PerfGroup::PerfGroup(PerfGroupSpec spec, ThreadId thread) : spec_(std::move(spec)) {
  for (PerfEvent& event : spec_.events) {
    const std::string refusal = open(event, thread);
    if (refusal.empty()) continue;
    why_unavailable_ = spec_.events.size() == 1 ? refusal : text("its group needs {}: {}", event.name, refusal);
    events_.clear();
    return;
  }
}

std::string PerfGroup::open(PerfEvent& event, ThreadId thread) {
  if (event.happens_in_kernel() && event.user && !event.kernel) return "it never happens in user mode";
  const int leader = events_.empty() ? -1 : events_.front().number();
  Descriptor opened = open_event(event, thread, leader, spec_.pinned);
  if (!opened && is_denial(errno) && !event.user && !event.kernel) {
    if (event.happens_in_kernel()) return "counting in kernel mode is " + explain_refusal(errno);
    PerfEvent narrowed = event;
    narrowed.user = true;
    opened = open_event(narrowed, thread, leader, spec_.pinned);
    event.user = static_cast<bool>(opened);
  }
  if (!opened) return explain_refusal(errno);
  events_.push_back(std::move(opened));
  return {};
}

// The other events are always enabled, and count while their leader does.
bool PerfGroup::enable() const { return ioctl(events_.front().number(), PERF_EVENT_IOC_ENABLE, 0) == 0; }

void PerfGroup::disable() const { ioctl(events_.front().number(), PERF_EVENT_IOC_DISABLE, 0); }

std::optional<PerfGroup::Reading> PerfGroup::read() const {
  // The number of events, the two times, and a count for each event.
  std::uint64_t words[3 + max_events];
  const std::size_t size = (3 + events_.size()) * sizeof words[0];
  if (::read(events_.front().number(), words, size) != static_cast<ssize_t>(size)) return std::nullopt;
  Reading reading{.times = {words[1], words[2]}};
  std::copy_n(words + 3, events_.size(), reading.counts.begin());
  return reading;
}

}  // namespace hccl_diag::counters
