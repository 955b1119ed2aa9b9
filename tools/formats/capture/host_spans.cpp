#include "formats/capture/host_spans.hpp"

#include <algorithm>

namespace hccl_diag::collectives {

void HostSpans::add(const HostSpan& span, const Period& window) {
  if (span.activity != HostActivity::card_wait && span.activity != HostActivity::graph_replay) return;
  OfThread& thread = threads_[span.thread];
  // Two records of one span may be converted from ticks by different anchors, and then differ a little.
  constexpr Time conversion_error = 2000;
  const bool has_ended_before =
      thread.latest.end != 0 && span.begin < thread.latest.end && span.begin <= thread.latest.begin + conversion_error;
  if (has_ended_before || span.end + conversion_error < thread.latest.begin) return;

  const bool is_wait = span.activity == HostActivity::card_wait;
  thread.is_open = span.is_open;
  thread.latest = {.begin = span.begin,
                   .end = span.is_open ? 0 : std::max(span.begin, span.end),
                   .kind = is_wait ? SpanKind::card_wait : SpanKind::graph_replay,
                   .taken_at = is_wait ? TakenAt::host : TakenAt::launch};
  if (!span.is_open && window.overlaps({thread.latest.begin, thread.latest.end})) thread.ended.push_back(thread.latest);
}

void HostSpans::lose_sight(Time before) {
  for (auto& [id, thread] : threads_) thread.is_open = thread.is_open && thread.latest.begin >= before;
}

void HostSpans::forget_old_spans(std::size_t kept) {
  for (auto& [id, thread] : threads_) {
    std::vector<Span>& spans = thread.ended;
    spans.erase(spans.begin(), spans.end() - static_cast<std::ptrdiff_t>(std::min(spans.size(), kept)));
  }
}

void HostSpans::move_to(std::vector<Track>& tracks, const Period& window) {
  for (auto& [id, thread] : threads_) {
    if (thread.is_open && thread.latest.begin <= window.end) thread.ended.push_back(thread.latest);
    add_to_thread(tracks, id, std::move(thread.ended));
  }
  threads_.clear();
}

void add_to_thread(std::vector<Track>& tracks, ThreadId thread, std::vector<Span> spans) {
  if (spans.empty()) return;
  const auto track = std::ranges::find_if(
      tracks, [&](const Track& one) { return one.kind == Track::Kind::thread && one.id == thread; });
  if (track == tracks.end()) {
    tracks.push_back({.kind = Track::Kind::thread, .id = thread, .spans = std::move(spans)});
    return;
  }
  const auto added = track->spans.insert(track->spans.end(), spans.begin(), spans.end());
  std::ranges::inplace_merge(track->spans, added, {}, &Span::begin);
}

}  // namespace hccl_diag::collectives
