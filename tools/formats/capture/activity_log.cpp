#include "formats/capture/activity_log.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "formats/capture/host_spans.hpp"

namespace hccl_diag::collectives {
namespace {

/// Bounds what a damaged capture can make of few definitions. The adapter writes at most half as many.
constexpr std::size_t deepest_stack = 128;

Frame frame_of(const StackFrame& frame) { return {frame.function, frame.file, frame.line}; }

Stack stack_of(StackId id, const capture::Definitions& definitions) {
  Stack stack;
  for (auto found = definitions.stacks.find(id); found != definitions.stacks.end() && stack.size() < deepest_stack;
       found = definitions.stacks.find(found->second.callers)) {
    stack.push_back(frame_of(found->second));
  }
  return stack;
}

}  // namespace

void ActivityLog::add(const Activity& activity, const Period& window) {
  if (activity.kind != Activity::Kind::garbage_collection) last_ = activity;
  const Period covered{activity.time - std::min(activity.time, activity.duration_ns), activity.time};
  if (covered.overlaps(window)) activities_.push_back(activity);
}

void ActivityLog::fill(RankRecord& record, const capture::Definitions& definitions) const {
  std::unordered_map<StackId, std::uint32_t> places;
  std::map<ThreadId, std::vector<Span>> collections;
  for (const Activity& activity : activities_) {
    const Time duration = std::min(activity.time, activity.duration_ns);
    if (activity.kind == Activity::Kind::garbage_collection) {
      collections[activity.thread].push_back({.begin = activity.time - duration,
                                              .end = activity.time,
                                              .kind = SpanKind::garbage_collection,
                                              .taken_at = TakenAt::host});
    } else if (activity.kind == Activity::Kind::sampled) {
      const auto [place, is_new] = places.try_emplace(activity.stack, static_cast<std::uint32_t>(record.stacks.size()));
      if (is_new) record.stacks.push_back(stack_of(activity.stack, definitions));
      record.stack_samples.push_back({activity.time, duration, activity.thread, place->second});
    }
  }
  for (const auto& [thread, spans] : collections) add_to_thread(record.tracks, thread, spans);
  fill_last_stack(record, definitions);
}

void ActivityLog::fill_last_stack(RankRecord& record, const capture::Definitions& definitions) const {
  const Activity last = last_.value_or(Activity());
  const bool has_dump = dump_.taken > last.time;
  if (last.kind == Activity::Kind::raised) {
    record.last_stack = stack_of(last.stack, definitions);
    record.last_stack_is = LastStack::raised;
  } else if (has_dump && !dump_.frames.empty()) {
    for (const StackFrame& frame : dump_.frames) record.last_stack.push_back(frame_of(frame));
    record.last_stack_is = LastStack::current;
  } else if (!last_ || last.kind != Activity::Kind::sampled) {
    record.last_stack_is = LastStack::none;
  } else if (record.life.last_sign <= last.time + longest_sampling_pause) {
    record.last_stack = stack_of(last.stack, definitions);
    record.last_stack_is = LastStack::current;
  } else {
    record.last_stack_is = LastStack::unread;
    if (has_dump) record.stack_problem = dump_.problem;
  }
}

}  // namespace hccl_diag::collectives
