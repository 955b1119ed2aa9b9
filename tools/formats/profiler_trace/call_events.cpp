#include "formats/profiler_trace/call_events.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace hccl_diag::collectives::profiler_trace {
namespace {

std::pair<ThreadId, Time> position_of(const HostRange& range) { return {range.thread, range.time.begin}; }

std::vector<const HostRange*> by_beginning(const HostRanges& ranges) {
  std::vector<const HostRange*> sorted;
  for (const HostRange& range : ranges.all()) sorted.push_back(&range);
  std::ranges::stable_sort(sorted, {}, [](const HostRange* range) { return range->time.begin; });
  return sorted;
}

/// Two workers may start their ops out of order, so each op goes to the oldest operator of its kind and size that is
/// still free. That gives the order in which every rank made the calls.
class GlooQueue {
 public:
  explicit GlooQueue(const HostRanges& operators) : operators_(by_beginning(operators)) {}

  /// Call it in order of time. Null if the operator ran before the trace began.
  const HostRange* operator_of(const HostRange& work) {
    for (; next_ < operators_.size() && operators_[next_]->time.begin <= work.time.begin; ++next_) {
      queued_[operators_[next_]->arguments.kind].push_back(operators_[next_]);
    }
    std::deque<const HostRange*>& queue = queued_[work.arguments.kind];
    if (queue.empty()) return nullptr;
    constexpr std::ptrdiff_t most_overtaken = 8;
    const auto end = queue.begin() + std::min(std::ssize(queue), most_overtaken);
    auto found = std::find_if(queue.begin(), end, [&](const HostRange* range) {
      return range->arguments.elements == work.arguments.elements;
    });
    if (found == end) found = queue.begin();
    const HostRange* taken = *found;
    queue.erase(found);
    return taken;
  }

 private:
  std::vector<const HostRange*> operators_;
  std::size_t next_ = 0;
  std::map<OpKind, std::deque<const HostRange*>> queued_;
};

void add_gloo_calls(const CallEvents& events, std::deque<TracedCall>& calls) {
  const std::ptrdiff_t first = std::ssize(calls);
  GlooQueue queue(events.operators);
  for (const HostRange* work : by_beginning(events.gloo_work)) {
    TracedCall& call =
        calls.emplace_back(TracedCall{0, work->time.begin, work->time.end, work->arguments, work->thread});
    call.taken_at = TakenAt::host;
    const bool is_message = is_point_to_point(work->arguments.kind);
    // Beside another backend, an operator that is still free may be that backend's.
    const HostRange* origin = events.operators.at(work->thread, work->time.begin);
    if (origin == nullptr && !is_message && events.enqueues.all().empty()) origin = queue.operator_of(*work);
    if (origin == nullptr) continue;
    call.launch = origin->time.begin;
    call.thread = origin->thread;
    if (is_message) call.arguments.complete_from(origin->arguments);
  }
  std::stable_sort(calls.begin() + first, calls.end(),
                   [](const TracedCall& a, const TracedCall& b) { return a.begin() < b.begin(); });
}

}  // namespace

void HostRanges::sort() {
  if (!std::ranges::is_sorted(ranges_, {}, position_of)) std::ranges::sort(ranges_, {}, position_of);
}

const HostRange* HostRanges::at(ThreadId thread, Time time) const {
  auto found = std::ranges::upper_bound(ranges_, std::pair(thread, time), {}, position_of);
  if (found == ranges_.begin()) return nullptr;
  --found;
  return found->thread == thread && found->time.contains(time) ? &*found : nullptr;
}

void CallEvents::take_launches(LaunchTable& sorted_launches) {
  for (Kernel& kernel : kernels) {
    const LaunchTable::Launch* launch = kernel.launch ? sorted_launches.find(*kernel.launch) : nullptr;
    if (launch == nullptr) continue;
    kernel.call.launch = launch->time;
    kernel.call.thread = launch->thread;
    kernel.launch.reset();
  }
  parameters.sort();
  enqueues.sort();
  sorted_launches.keep_only([&](const LaunchTable::Launch& launch) {
    return parameters.at(launch.thread, launch.time) != nullptr || enqueues.at(launch.thread, launch.time) != nullptr;
  });
}

std::deque<TracedCall> CallEvents::take_calls(bool has_card_activity) {
  for (HostRanges* ranges : {&operators, &parameters, &enqueues}) ranges->sort();
  if (!has_card_activity) {
    for (const HostRange& range : enqueues.all()) {
      kernels.push_back({{range.time.begin, range.time.begin, range.time.end, {}, range.thread, 0, TakenAt::launch}});
    }
  }
  std::ranges::sort(kernels, {}, [](const Kernel& kernel) { return kernel.call.start; });
  std::deque<TracedCall> calls;
  for (; !kernels.empty(); kernels.pop_front()) {
    TracedCall& call = calls.emplace_back(kernels.front().call);
    for (const HostRanges* ranges : {&parameters, &enqueues}) {
      if (const HostRange* range = ranges->at(call.thread, call.launch)) call.arguments.complete_from(range->arguments);
    }
    call.arguments.complete_from({.kind = kernels.front().named_kind});
    // The two times come from different clocks.
    call.launch = std::min(call.launch, call.start);
  }
  add_gloo_calls(*this, calls);
  return calls;
}

}  // namespace hccl_diag::collectives::profiler_trace
