#include "analysis/counters/event_counts.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "counters/scaling.hpp"

namespace hccl_diag::collectives {
namespace {

/// Scaling less than this would magnify chance.
constexpr std::uint64_t least_running = 5 * millisecond;

void extend(CountedStretch& stretch, const CountedStretch& more) {
  stretch.period.include(more.period);
  stretch.count += more.count;
  stretch.enabled += more.enabled;
  stretch.running += more.running;
}

/// A program's phases differ, so stretches are scaled one by one instead of the total.
class EventTally {
 public:
  void add(const CounterSample& sample) {
    const bool follows = last_ != nullptr && sample.time >= last_->time && sample.count >= last_->count &&
                         sample.enabled_ns >= last_->enabled_ns && sample.running_ns >= last_->running_ns;
    if (follows) {
      extend(open_, {{last_->time, sample.time},
                     sample.count - last_->count,
                     sample.enabled_ns - last_->enabled_ns,
                     sample.running_ns - last_->running_ns});
    }
    if (open_.running >= least_running) stretches_.push_back(std::exchange(open_, {}));
    last_ = &sample;
  }

  EventCount finish(const RankRecord& rank) {
    if (!open_.period.empty()) extend(stretches_.empty() ? stretches_.emplace_back() : stretches_.back(), open_);
    EventCount event{.thread = last_->thread,
                     .name = std::string(rank.name(last_->name)),
                     .group = last_->group,
                     .state = last_->state,
                     .reason = std::string(rank.name(last_->reason)),
                     .stretches = std::move(stretches_)};
    event.total.period.include(last_->time);
    for (const CountedStretch& stretch : event.stretches) extend(event.total, stretch);
    return event;
  }

 private:
  const CounterSample* last_ = nullptr;
  CountedStretch open_;
  std::vector<CountedStretch> stretches_;
};

}  // namespace

std::optional<std::uint64_t> CountedStretch::estimate() const { return counters::scaled(count, enabled, running); }

std::optional<std::uint64_t> EventCount::estimate() const {
  if (total.running == 0) return std::nullopt;
  std::uint64_t sum = 0;
  for (const CountedStretch& stretch : stretches) sum += stretch.estimate().value_or(0);
  return sum;
}

double EventCount::coverage() const {
  return total.enabled == 0 ? 0 : static_cast<double>(total.running) / static_cast<double>(total.enabled);
}

std::string_view EventCount::status() const {
  if (state == CounterState::unavailable) return "unavailable";
  return total.running == 0 ? "not counted" : "counted";
}

std::string EventCount::remark() const {
  if (state == CounterState::error) return "pinned, and in error: " + reason;
  if (state == CounterState::unavailable || total.running != 0) return reason;
  return total.enabled == 0 ? "its thread did not run between two samples" : "its group never had a turn";
}

std::vector<EventCount> count_events(const RankRecord& rank) {
  std::map<std::tuple<ThreadId, std::uint8_t, std::uint8_t, NameId>, EventTally> tallies;
  for (const CounterSample& sample : rank.samples.counters) {
    tallies[{sample.thread, sample.group, sample.index, sample.name}].add(sample);
  }
  std::vector<EventCount> events;
  events.reserve(tallies.size());
  for (auto& [key, tally] : tallies) events.push_back(tally.finish(rank));
  return events;
}

}  // namespace hccl_diag::collectives
