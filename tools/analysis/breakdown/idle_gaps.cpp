#include "analysis/breakdown/idle_gaps.hpp"

namespace hccl_diag::collectives {
namespace {

/// A range that covers less of a gap merely borders on it.
constexpr double least_telling_share = 0.05;

IdleGap explain_idle_gap(const RankRecord& rank, Period period) {
  IdleGap gap{rank.rank, period};
  const auto share_of = [&](const Span& span) {
    return static_cast<double>(period.intersection({span.begin, span.end}).length()) /
           static_cast<double>(period.length());
  };
  const auto is_better = [&](const Span& span, const Span& other) {
    if (share_of(span) < 0.5 || share_of(other) < 0.5) return share_of(span) > share_of(other);
    return span.end - span.begin < other.end - other.begin;
  };
  const Span none;
  const Span* best = &none;
  for (const Track& track : rank.tracks) {
    if (track.kind == Track::Kind::stream) {
      const auto next = std::ranges::lower_bound(track.spans, period.end, {}, &Span::begin);
      if (next != track.spans.end() && next->begin == period.end && next->launched != 0) {
        gap.launched_late = next->launched > period.begin;
      }
      continue;
    }
    for (const Span& span : track.spans) {
      if (span.begin >= period.end) break;
      if (span.end > period.begin && is_better(span, *best)) best = &span;
    }
  }
  for_each_call(rank, [&](const CallRef& ref) {
    if (ref.call->arrival == period.end && ref.call->begin < period.end)
      gap.launched_late = ref.call->begin > period.begin;
  });
  if (share_of(*best) < least_telling_share) return gap;
  gap.host_activity = rank.name(best->name);
  gap.host_share = share_of(*best);
  return gap;
}

}  // namespace

std::vector<IdleGap> explain_idle_gaps(const RankRecord& rank, std::span<const Period> gaps) {
  std::vector<IdleGap> explained;
  for (const Period& gap : gaps) explained.push_back(explain_idle_gap(rank, gap));
  return explained;
}

}  // namespace hccl_diag::collectives
