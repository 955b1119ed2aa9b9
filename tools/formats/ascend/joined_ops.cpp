#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "formats/ascend/files/timed_ops.hpp"
#include "formats/ascend/profile_rank.hpp"

namespace hccl_diag::collectives {
namespace {

/// Multiplying the whole would round to 256 ns.
std::int64_t nanoseconds_since_1970(double microseconds) {
  const double whole = std::clamp(std::floor(ascend::or_zero(microseconds)), 0.0, 0x1p51);
  return static_cast<std::int64_t>(whole) * 1000 + ascend::bounded_ns(std::min(microseconds - whole, 1.0) * 1000);
}

const ascend::TimedOp* nearest_in_time(const std::vector<const ascend::TimedOp*>& candidates, std::int64_t time) {
  const auto later = std::partition_point(candidates.begin(), candidates.end() - 1,
                                          [&](const auto* op) { return op->begin_ns < time; });
  return later != candidates.begin() && time - later[-1]->begin_ns < (*later)->begin_ns - time ? later[-1] : *later;
}

/// A profiler that loses an op's start writes 0, or a small number where it adds an offset to that.
void mark_impossible_times(std::vector<JoinedOp>& ops) {
  std::int64_t latest = 0;
  for (const JoinedOp& op : ops) latest = std::max(latest, op.begin_ns);
  constexpr std::int64_t year_2000 = 946'684'800'000'000'000;
  const std::int64_t earliest = latest > year_2000 ? year_2000 : std::min<std::int64_t>(latest, 1);
  std::int64_t previous = 0;
  for (JoinedOp& op : ops) {
    op.lacks_time = op.begin_ns < earliest;
    if (op.lacks_time) op.begin_ns = previous;
    previous = op.begin_ns;
  }
}

}  // namespace

std::vector<JoinedOp> join_ops(const ascend::Profile& profile) {
  std::vector<JoinedOp> ops;
  std::unordered_map<std::string_view, std::vector<const ascend::TimedOp*>> timed_by_name;
  for (const ascend::TimedOp& timed : profile.timed_ops) {
    if (profile.ops.empty()) ops.push_back({nullptr, &timed, timed.begin_ns, timed.end_ns});
    timed_by_name[timed.key.name].push_back(&timed);
  }
  ops.reserve(profile.ops.size());
  for (const ascend::Op& stored : profile.ops) {
    const std::int64_t begin = nanoseconds_since_1970(stored.times.start_us);
    if (const auto found = timed_by_name.find(stored.key.name); found != timed_by_name.end()) {
      const ascend::TimedOp* timed = nearest_in_time(found->second, begin);
      ops.push_back({&stored, timed, timed->begin_ns, timed->end_ns});
    } else {
      ops.push_back(
          {&stored, nullptr, begin, ascend::bounded_ns(begin + ascend::bounded_ns(stored.times.elapse_ms * 1e6))});
    }
  }
  mark_impossible_times(ops);
  std::ranges::stable_sort(ops, {}, &JoinedOp::begin_ns);
  return ops;
}

}  // namespace hccl_diag::collectives
