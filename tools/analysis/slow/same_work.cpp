#include "analysis/slow/same_work.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "analysis/slow/significance.hpp"
#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

/// A card needs up to this many nanoseconds to get from the end of one op to the next one in its queue.
constexpr float queue_latency = 100e3;

/// Hosts that run ahead of their cards may always launch this many nanoseconds apart, at no cost.
constexpr float launch_scatter = 1e6;

/// For each value, the lower median of the others. Two late ranks of three or four do not raise it.
/// With `upper`, the upper median: a rank that waited less than the others does not lower that.
void medians_of_others(const std::vector<float>& values, std::vector<float>& medians, bool upper = false) {
  medians = values;
  const std::size_t middle = (values.size() - (upper ? 1 : 2)) / 2;
  const float low = nth_smallest(medians, middle);
  const float high = *std::min_element(medians.begin() + static_cast<std::ptrdiff_t>(middle) + 1, medians.end());
  std::ranges::transform(values, medians.begin(), [&](float value) { return value > low ? low : high; });
}

template <class ValueOf>
void fill_values(std::span<const WorkSample> samples, std::vector<float>& values, ValueOf value_of) {
  values.resize(samples.size());
  std::ranges::transform(samples, values.begin(), [&](const WorkSample& sample) { return value_of(*sample.segment); });
}

/// The part of a piece of work for which the card may have sat idle, since its host had not yet launched the call.
float host_part(const Segment& segment, float length) {
  return std::clamp(std::min(length - segment.launch_lead, segment.after_sync), 0.F, length);
}

float card_part(const Segment& segment, float length) { return length - host_part(segment, length); }

/// Whether the time by which a piece of work exceeds `expected` is mostly the time until the last member reached an
/// earlier op. The rank has then waited for that op, whatever its peers did.
bool has_waited(const Segment& segment, float expected) {
  const float until_last_member = segment.length - segment.after_arrival;
  return until_last_member > 0 && card_part(segment, segment.length) - expected > until_last_member / 2;
}

}  // namespace

// A card that reaches a call right at the end of an earlier one was ready sooner, at a time that nobody saw.
bool WorkComparer::mark_queued(std::span<const WorkSample> samples) {
  is_queued_.assign(samples.size(), false);
  if (basis_ != TakenAt::card) return false;
  const Segment& latest =
      *std::ranges::max_element(samples, {}, [](const WorkSample& one) { return one.segment->after_end; })->segment;
  const float longest = latest.after_end;
  // If even the latest rank followed the earlier op closely, no work worth comparing is hidden.
  if (longest < std::max(queue_latency, latest.after_arrival / 10)) return false;
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const Segment& segment = *samples[at].segment;
    is_queued_[at] = segment.follows_end && segment.after_end < std::min(queue_latency, longest / 4);
  }
  return std::ranges::count(is_queued_, true) != 0;
}

// Work cannot depend on a call if some rank did it before that call had ended. Otherwise both readings are tried on the
// slowest rank. The wrong one counts its earlier lateness again, or takes it back, and so does not fit how much slower
// that rank has been so far.
bool WorkComparer::seems_to_overlap(std::span<const WorkSample> samples) {
  const auto follows_end = [](const WorkSample& sample) { return sample.segment->follows_end; };
  if (!std::ranges::all_of(samples, follows_end)) return std::ranges::any_of(samples, follows_end);
  const auto slowest = std::ranges::max_element(
      samples, {}, [](const WorkSample& one) { return card_part(*one.segment, one.segment->after_end); });
  const std::optional<float> share = peers_[slowest->peer].excess_share;
  const bool was_last = slowest->segment->after_arrival == slowest->segment->length;
  if (!share || !was_last ||
      std::ranges::any_of(samples, [&](const WorkSample& one) { return peers_[one.peer].was_queued; }))
    return false;
  const auto misfit = [&](float Segment::*length) {
    fill_values(samples, values_, [&](const Segment& segment) { return card_part(segment, segment.*length); });
    medians_of_others(values_, usual_);
    const auto at = static_cast<std::size_t>(slowest - samples.begin());
    return std::abs(values_[at] - usual_[at] - *share * values_[at]);
  };
  // A rank that is late because its host was has shown no slower card, so the two readings start level. Otherwise the
  // work is taken to follow the call unless the evidence is clear.
  if (peers_[slowest->peer].is_late_by_host) return misfit(&Segment::length) < misfit(&Segment::after_end);
  const float chance = std::max(queue_latency, static_cast<float>(least_step_change) * slowest->segment->after_end);
  return 2 * misfit(&Segment::length) + chance < misfit(&Segment::after_end);
}

void WorkComparer::read_as_serial(std::span<WorkSample> samples) {
  if (std::ranges::any_of(samples, [](const WorkSample& sample) { return sample.segment->follows_end; }))
    update_excess_shares(samples);
  fill_values(samples, values_, [](const Segment& segment) { return card_part(segment, segment.after_end); });
}

// Until a host returns from waiting for its card, it may as well be waiting for a core, so that time is left out.
void WorkComparer::update_excess_shares(std::span<const WorkSample> samples) {
  fill_values(samples, values_, [](const Segment& segment) {
    const float work = card_part(segment, segment.after_end);
    return std::isfinite(segment.after_sync) ? std::min(work, segment.launch_lead) : work;
  });
  medians_of_others(values_, usual_);
  for (std::size_t at = 0; at < samples.size(); ++at) {
    std::optional<float>& share = peers_[samples[at].peer].excess_share;
    // The length of a very short gap is mostly chance.
    if (values_[at] <= (share ? queue_latency : 0)) continue;
    share = values_[at] > usual_[at] ? 1 - usual_[at] / values_[at] : 0;
  }
}

// A rank may have waited for an older call meanwhile, which must not count against it.
void WorkComparer::read_as_overlapped(std::span<WorkSample> samples) {
  fill_values(samples, values_, [](const Segment& segment) { return card_part(segment, segment.length); });
  medians_of_others(values_, usual_);
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const Segment& segment = *samples[at].segment;
    values_[at] = std::clamp(usual_[at], std::min(card_part(segment, segment.after_arrival), values_[at]), values_[at]);
    samples[at].overlaps = !has_waited(segment, usual_[at]);
    if (samples[at].overlaps) samples[at].work = segment.length;
  }
}

// The work of queued ranks is hidden behind their waiting. So each other rank is taken to be as much slower as it last
// was, and the queued ones to have needed what the fastest of those would have.
void WorkComparer::read_as_hidden(std::span<WorkSample> samples) {
  values_.assign(samples.size(), 0);
  float healthy_work = std::numeric_limits<float>::infinity();
  for (std::size_t at = 0; at < samples.size(); ++at) {
    if (is_queued_[at]) continue;
    const Segment& segment = *samples[at].segment;
    const Peer& peer = peers_[samples[at].peer];
    const float without_waiting = card_part(segment, segment.after_arrival);
    values_[at] = peer.excess_share.value_or(0) * without_waiting;
    // The last member of the earlier op waited for nobody, so all of its time is work.
    if (segment.after_arrival == segment.length && !peer.was_queued)
      healthy_work = std::min(healthy_work, without_waiting - values_[at]);
  }
  for (std::size_t at = 0; at < samples.size() && std::isfinite(healthy_work); ++at) {
    const Segment& segment = *samples[at].segment;
    const Peer& peer = peers_[samples[at].peer];
    const bool fits = !peer.was_queued && !has_waited(segment, healthy_work + values_[at]);
    samples[at].overlaps = is_queued_[at] ? segment.follows_own_stream : fits;
    if (samples[at].overlaps)
      samples[at].work = is_queued_[at] ? std::min(segment.length + peer.queued_for, healthy_work) : segment.length;
  }
}

// A host may wait for its card in any gap between launches. So a gap counts only as far as it also exceeds its peers'
// once the last rank had launched the calls before it. After a collective, which all of them may have waited for, that
// second reading is enough, unless it rests on clocks that launch times cannot align well.
void WorkComparer::judge_launches(std::span<WorkSample> samples) {
  fill_values(samples, values_, std::mem_fn(&Segment::length));
  medians_of_others(values_, usual_, true);
  for (std::size_t at = 0; at < samples.size(); ++at) samples[at].excess = values_[at] - usual_[at];
  const bool all_may_have_waited = has_one_clock_ && std::ranges::all_of(samples, [](const WorkSample& sample) {
                                     return sample.segment->follows_collective;
                                   });
  fill_values(samples, values_, std::mem_fn(&Segment::after_end));
  medians_of_others(values_, usual_);
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const float after_waiting = values_[at] - usual_[at];
    samples[at].excess = std::max(
        {0.F, std::min(samples[at].excess, after_waiting), all_may_have_waited ? after_waiting - launch_scatter : 0});
  }
}

void WorkComparer::note_late_hosts(std::span<const WorkSample> samples) {
  std::vector<float> idle;
  fill_values(samples, idle, [](const Segment& segment) { return host_part(segment, segment.after_end); });
  const float least = std::ranges::min(idle);
  for (std::size_t at = 0; at < samples.size(); ++at)
    peers_[samples[at].peer].is_late_by_host = idle[at] > least + queue_latency;
}

// A host that has just waited for its card lets the card idle through work that its peers do too, but in advance. So
// it is late only as far as it also worked longer than they did.
void WorkComparer::add_host_delays(std::span<WorkSample> samples, float Segment::*length) {
  std::vector<float> idle;
  std::vector<float> usual_idle;
  std::vector<float> work;
  std::vector<float> usual_work;
  fill_values(samples, idle, [&](const Segment& segment) { return host_part(segment, segment.*length); });
  if (std::ranges::max(idle) == 0) return;
  fill_values(samples, work, std::mem_fn(&Segment::host_work));
  medians_of_others(idle, usual_idle);
  medians_of_others(work, usual_work);
  for (std::size_t at = 0; at < samples.size(); ++at) {
    float late = idle[at] - usual_idle[at];
    const float extra_work = work[at] - usual_work[at];
    if (late < 0) {
      late = std::max(late, std::min(0.F, extra_work));
    } else if (std::isfinite(samples[at].segment->after_sync)) {
      late = std::min(late, std::max(0.F, extra_work));
    }
    samples[at].on_host = late;
  }
}

void WorkComparer::judge(std::span<WorkSample> samples) {
  for (WorkSample& sample : samples) sample = {sample.segment, sample.peer, sample.segment->after_end};
  if (basis_ == TakenAt::launch) return judge_launches(samples);
  const bool some_queued = mark_queued(samples);
  const bool overlaps = some_queued || seems_to_overlap(samples);
  const bool were_queued =
      std::ranges::any_of(samples, [&](const WorkSample& one) { return peers_[one.peer].was_queued; });
  if (!overlaps) {
    read_as_serial(samples);
  } else if (some_queued || were_queued) {
    read_as_hidden(samples);
  } else {
    read_as_overlapped(samples);
  }
  if (basis_ == TakenAt::card) {
    if (!overlaps) note_late_hosts(samples);
    add_host_delays(samples, overlaps ? &Segment::length : &Segment::after_end);
    for (std::size_t at = 0; at < samples.size(); ++at) {
      Peer& peer = peers_[samples[at].peer];
      peer.was_queued = is_queued_[at];
      peer.queued_for = samples[at].overlaps ? peer.queued_for + samples[at].segment->length - samples[at].work : 0;
    }
  }

  medians_of_others(values_, usual_);
  const float mean = static_cast<float>(std::accumulate(values_.begin(), values_.end(), 0.0) / values_.size());
  float mean_on_host = 0;
  for (const WorkSample& sample : samples) mean_on_host += sample.on_host / static_cast<float>(samples.size());
  for (std::size_t at = 0; at < samples.size(); ++at) {
    // A host's delay is already a difference from its peers.
    samples[at].excess = values_[at] - usual_[at] + samples[at].on_host;
    samples[at].over_mean = values_[at] - mean + samples[at].on_host - mean_on_host;
  }
}

}  // namespace hccl_diag::collectives
