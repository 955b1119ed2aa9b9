#include "formats/source/track_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

/// While a span's launch is not found, `Span::launched` holds its id and this bit.
constexpr Time unfound_launch = Time{1} << 63;

constexpr std::uint32_t first_span_name = 1U << 30;
constexpr std::size_t longest_span_name = 1024;
constexpr std::size_t most_name_bytes = 16 << 20;
constexpr std::size_t bytes_beside_a_name = 128;
/// A real card has far fewer streams, and a real process fewer threads.
constexpr std::size_t most_tracks = 4096;

Time length_of(const Span& span) { return span.end - span.begin; }

/// An enclosing span comes before those within it.
bool begins_before(const Span& a, const Span& b) { return a.begin != b.begin ? a.begin < b.begin : a.end > b.end; }

void sort_spans(std::deque<Span>& spans, Track::Kind kind) {
  if (!std::ranges::is_sorted(spans, begins_before)) std::ranges::sort(spans, begins_before);
  if (kind == Track::Kind::stream) return;
  const auto encloses = [](const Span& outer, const Span& inner) { return inner.end <= outer.end; };
  auto kept = spans.begin();
  for (const Span& span : spans) {
    if (kept == spans.begin() || !encloses(kept[-1], span)) *kept++ = span;
  }
  spans.erase(kept, spans.end());
}

void merge_within(Time length, std::deque<Span>& spans, std::unordered_map<NameId, KernelTotal>& merged) {
  const auto take_work = [&](Span& span) {
    if (span.name != NameId::none && span.kind == SpanKind::compute) {
      merged[span.name] += KernelTotal::of_one(length_of(span));
    }
    span.name = NameId::none;
    return static_cast<double>(length_of(span)) * span.density();
  };
  auto kept = spans.begin();
  // Copies and kernels alternate on a stream, so each kind has a span of its own that is still growing.
  std::map<SpanKind, Span*> growing;
  for (Span span : spans) {
    Span*& last = growing[span.kind];
    if (last == nullptr || span.end - last->begin > length) {
      last = &(*kept++ = span);
      continue;
    }
    const double work = take_work(*last) + take_work(span);
    last->end = std::max(last->end, span.end);
    const double density = std::min(work / static_cast<double>(std::max<Time>(length_of(*last), 1)), 1.0);
    last->idle_share = static_cast<std::uint16_t>(std::lround((1 - density) * UINT16_MAX));
  }
  spans.erase(kept, spans.end());
}

Span shifted(Span span, Time shift) {
  span.begin += shift;
  span.end += shift;
  span.launched = span.launched == 0 || span.launched >= unfound_launch ? 0 : span.launched + shift;
  return span;
}

}  // namespace

void SpanLoss::include(const SpanLoss& other) {
  merged_within = std::max(merged_within, other.merged_within);
  shortest_range = std::max(shortest_range, other.shortest_range);
}

void SpanLoss::describe(std::vector<std::string>& notes) const {
  if (merged_within != 0) {
    notes.push_back(fmt::format(
        "To bound memory, kernels are merged into spans of up to {}. Their totals are exact, and their overlap with "
        "other work is estimated; --since and --until show a part in full.",
        format_duration(static_cast<double>(merged_within))));
  }
  if (shortest_range != 0) {
    notes.push_back(fmt::format("To bound memory, the host's ranges of less than {} are left out.",
                                format_duration(static_cast<double>(shortest_range))));
  }
}

std::size_t spans_per_rank(std::size_t rank_count) {
  constexpr std::size_t for_all = 1 << 20;  // This many spans take 32 MiB.
  constexpr std::size_t at_least = 1 << 13;
  return std::max(for_all / std::max<std::size_t>(rank_count, 1), at_least);
}

NameId TrackBuilder::id_of(std::string_view name) {
  name = name.substr(0, longest_span_name);
  if (const auto found = name_ids_.find(name); found != name_ids_.end()) return found->second;
  constexpr std::string_view overflow = "(too many names)";
  if (name_bytes_ > most_name_bytes && name != overflow) return id_of(overflow);
  name_bytes_ += name.size() + bytes_beside_a_name;
  const auto id = static_cast<NameId>(first_span_name + names_.size());
  name_ids_.emplace(names_.emplace_back(name), id);
  return id;
}

void TrackBuilder::add_work(std::uint32_t track, Span span, std::string_view name,
                            std::optional<std::uint32_t> launch) {
  if (!window_.overlaps({span.begin, span.end})) return;
  if (!name.empty()) span.name = id_of(name);
  if (launch) span.launched = unfound_launch | *launch;
  std::pair key(span.taken_at == TakenAt::card ? Track::Kind::stream : Track::Kind::thread, track);
  if (work_.size() >= most_tracks && !work_.contains(key)) key.second = UINT32_MAX;
  work_[key].spans.push_back(span);
  // Each track keeps a span of each kind however long the merged spans get.
  if (++work_count_ > most_spans_ + 4 * work_.size()) merge_work();
}

void TrackBuilder::merge_work() {
  constexpr Time first_length = 1000;
  for (auto& [key, work] : work_) sort_spans(work.spans, key.first);
  for (bool is_first = true;; is_first = false) {
    work_count_ = 0;
    for (auto& [key, work] : work_) {
      if (loss_.merged_within != 0) merge_within(loss_.merged_within, work.spans, work.merged);
      work_count_ += work.spans.size();
    }
    if (work_count_ <= most_spans_ * (is_first ? 3 : 2) / 4 + 2 * work_.size()) return;
    loss_.merged_within = std::max(2 * loss_.merged_within, first_length);
  }
}

void TrackBuilder::drop_work() {
  work_.clear();
  work_count_ = 0;
  loss_.merged_within = 0;
}

void TrackBuilder::add_range(ThreadId thread, Period time, SpanKind kind, std::string_view name) {
  if (time.length() < loss_.shortest_range || !window_.overlaps(time)) return;
  ranges_.emplace_back(thread, Span{time.begin, time.end, 0, id_of(name), kind, TakenAt::host});
  if (ranges_.size() >= most_spans_ / 4) drop_short_ranges();
}

void TrackBuilder::drop_short_ranges() {
  const auto length = [](const std::pair<ThreadId, Span>& range) { return length_of(range.second); };
  const auto middle = ranges_.begin() + std::ssize(ranges_) / 2;
  std::ranges::nth_element(ranges_, middle, {}, length);
  loss_.shortest_range = length(*middle) + 1;
  std::erase_if(ranges_, [&](const auto& range) { return length(range) < loss_.shortest_range; });
}

void TrackBuilder::find_launches(const LaunchTable& launches) {
  for (auto& [key, work] : work_) {
    for (Span& span : work.spans) {
      if (span.launched < unfound_launch) continue;
      if (const auto* launch = launches.find(static_cast<std::uint32_t>(span.launched))) span.launched = launch->time;
    }
  }
}

SpanLoss TrackBuilder::finish(RankRecord& rank, Time shift) {
  std::map<std::pair<Track::Kind, std::uint32_t>, Track> tracks;
  for (auto& [key, work] : work_) {
    sort_spans(work.spans, key.first);
    Track& track = tracks[key];
    track.spans.reserve(work.spans.size());
    for (; !work.spans.empty(); work.spans.pop_front()) track.spans.push_back(shifted(work.spans.front(), shift));
    track.merged_kernels.assign(work.merged.begin(), work.merged.end());
  }
  for (const auto& [thread, span] : ranges_)
    tracks[{Track::Kind::thread, thread}].spans.push_back(shifted(span, shift));
  for (auto& [key, track] : tracks) {
    std::tie(track.kind, track.id) = key;
    if (track.kind == Track::Kind::thread) std::ranges::sort(track.spans, begins_before);
    rank.tracks.push_back(std::move(track));
  }
  for (const auto& [name, id] : name_ids_) rank.names.emplace(id, name);
  return loss_;
}

void keep_spans_within(const Period& window, RankRecord& rank) {
  for (Track& track : rank.tracks) {
    std::erase_if(track.spans, [&](const Span& span) { return !window.overlaps({span.begin, span.end}); });
    for (Span& span : track.spans) {
      span.begin = std::max(span.begin, window.begin);
      span.end = std::min(span.end, window.end);
    }
  }
}

}  // namespace hccl_diag::collectives
