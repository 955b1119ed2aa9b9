#include "serving/analysis/communication.hpp"

#include <algorithm>

namespace hccl_diag::serving {
namespace {

std::vector<Interval> united(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::start);
  std::vector<Interval> disjoint;
  for (const Interval& interval : intervals) {
    if (disjoint.empty() || interval.start > disjoint.back().end) disjoint.push_back({interval.start, interval.start});
    disjoint.back().end = std::max(disjoint.back().end, interval.end);
  }
  return disjoint;
}

}  // namespace

void cut_to_recording(std::vector<CapturedRank>& capture, const Recording& recording) {
  constexpr double margin = 60e6;
  const double first = recording.events.front().start - margin;
  const double last = std::ranges::max(recording.events, {}, &Event::end).end + margin;
  for (CapturedRank& rank : capture) {
    std::erase_if(rank.collectives, [&](const Collective& collective) {
      return to_microseconds(collective.end_ns) < first || to_microseconds(collective.start_ns) > last;
    });
  }
  std::erase_if(capture, [](const CapturedRank& rank) { return rank.collectives.empty(); });
}

CommunicationTime::CommunicationTime(const Recording& recording, const std::vector<CapturedRank>& capture) {
  for (const Process& process : recording.processes) {
    std::vector<Interval> busy;
    for (const CapturedRank& rank : capture) {
      if (rank.pid != process.pid || rank.host != process.host) continue;
      for (const Collective& collective : rank.collectives) {
        busy.push_back({to_microseconds(collective.start_ns), to_microseconds(collective.end_ns)});
        counts_launches_ |= !collective.completion_known;
      }
    }
    is_known_ |= !busy.empty();
    busy_of_process_.push_back(united(std::move(busy)));
  }
}

std::optional<double> CommunicationTime::during(const Event& event) const {
  const std::vector<Interval>& busy = busy_of_process_[event.process];
  if (busy.empty()) return std::nullopt;
  double total = 0;
  for (auto part = std::ranges::upper_bound(busy, event.start, {}, &Interval::end);
       part != busy.end() && part->start < event.end; ++part) {
    total += std::min(part->end, event.end) - std::max(part->start, event.start);
  }
  return total;
}

}  // namespace hccl_diag::serving
