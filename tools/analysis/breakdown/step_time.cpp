#include "analysis/breakdown/step_time.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hccl_diag::collectives {
namespace {

constexpr std::array step_parts = {&TimeParts::length,        &TimeParts::compute,
                                   &TimeParts::communication, &TimeParts::overlap,
                                   &TimeParts::exposed_wait,  &TimeParts::exposed_transfer,
                                   &TimeParts::copy,          &TimeParts::idle,
                                   &TimeParts::bubble,        &TimeParts::exposed_communication};

enum class Activity : std::uint8_t { compute, copy, wait, transfer, message, count };

/// The weight of work that fills its span. A merged span has less.
constexpr std::int32_t full_weight = UINT16_MAX;

/// An activity begins or ends.
struct Edge {
  Time time = 0;
  std::int32_t weight = 0;
  Activity activity = Activity::compute;
};

/// A step begins on the card once the work of the earlier steps is done, or its own first work starts; and never before
/// the host has begun it.
class StepBeginnings {
 public:
  explicit StepBeginnings(const std::vector<Step>& marks) : marks_(marks), work_(marks.size() + 1) {}

  void add_card_work(Time launched, Period time) {
    const auto next = std::ranges::upper_bound(marks_, launched != 0 ? launched : time.begin, {}, &Step::time);
    Period& work = work_[static_cast<std::size_t>(next - marks_.begin())];
    work.end = std::max(work.end, time.end);
    if (launched != 0) work.begin = std::min(work.begin, time.begin);
  }

  std::vector<Step> steps() const {
    std::vector<Step> steps = marks_;
    Time earlier_end = 0;
    for (std::size_t index = 0; index < steps.size(); ++index) {
      earlier_end = std::max(earlier_end, work_[index].end);
      steps[index].time = std::max(
          {steps[index].time, std::min(earlier_end, work_[index + 1].begin), index == 0 ? 0 : steps[index - 1].time});
    }
    return steps;
  }

 private:
  const std::vector<Step>& marks_;
  std::vector<Period> work_;  ///< What was launched before the first mark, and after each.
};

class StepSweep {
 public:
  StepSweep(const Job& job, const RankRecord& rank, const Splits& splits) : rank_(rank), beginnings_(rank.steps) {
    for (const Membership& member : rank.memberships) tells_waiting_ = tells_waiting_ || tells_waiting(job, member);
    std::size_t span_count = 0;
    for (const Track& track : rank.tracks) span_count += track.spans.size();
    edges_.reserve(2 * span_count);
    for (const Track& track : rank.tracks) {
      for (const Span& span : track.spans) add_span(span);
    }
    for_each_call(rank, [&](const CallRef& ref) { add_call(ref, splits); });
  }

  RankStepTimes run() {
    const std::vector<Step> steps = beginnings_.steps();
    // A host is at work from its first step on, also in code that leaves no span.
    if (result_.has_compute && !uses_card_ && !edges_.empty()) {
      for (const Time time : {steps.empty() ? 0 : std::max(steps[0].time, rank_.period.begin), rank_.period.end}) {
        if (time != 0) edges_.push_back({time});
      }
    }
    std::ranges::sort(edges_, {}, &Edge::time);
    auto next_step = steps.begin();
    std::vector<TimeParts> by_step(steps.size() + 1);
    Time now = edges_.empty() ? 0 : edges_.front().time;
    for (const Edge& edge : edges_) {
      if (result_.has_compute && edge.time > now && weights_ == Weights{}) note_gap({now, edge.time});
      while (now < edge.time) {
        while (next_step != steps.end() && next_step->time <= now) ++next_step;
        const Time until = next_step == steps.end() ? edge.time : std::min(edge.time, next_step->time);
        spend(static_cast<double>(until - now), by_step[static_cast<std::size_t>(next_step - steps.begin())]);
        now = until;
      }
      weight(edge.activity) += edge.weight;
    }
    if (!edges_.empty()) result_.extent = {edges_.front().time, now};
    hide_unknown(result_.total);
    for (std::size_t index = 0; index < by_step.size(); ++index) {
      hide_unknown(by_step[index]);
      result_.total += by_step[index];
      if (index > 0 && by_step[index].length > 0) result_.steps[steps[index - 1].number] += by_step[index];
    }
    return std::move(result_);
  }

 private:
  using Weights = std::array<std::int64_t, static_cast<std::size_t>(Activity::count)>;

  std::int64_t& weight(Activity activity) { return weights_[static_cast<std::size_t>(activity)]; }

  void add(Activity activity, Period time, std::int32_t weight = full_weight) {
    if (time.length() == 0) return;
    edges_.push_back({time.begin, weight, activity});
    edges_.push_back({time.end, -weight, activity});
  }

  void add_span(const Span& span) {
    if (span.kind != SpanKind::compute && span.kind != SpanKind::copy) return;
    result_.has_compute = true;
    add(span.kind == SpanKind::compute ? Activity::compute : Activity::copy, {span.begin, span.end},
        full_weight - span.idle_share);
    if (span.taken_at != TakenAt::card) return;
    uses_card_ = true;
    beginnings_.add_card_work(span.launched, {span.begin, span.end});
  }

  void add_call(const CallRef& ref, const Splits& splits) {
    const Call& call = *ref.call;
    const Shape& shape = rank_.shape_of(call);
    uses_card_ = uses_card_ || call.taken_at != TakenAt::host || shape.stream != 0;
    shows_blocking_ = shows_blocking_ || shape.blocking || !ref.membership->waits.empty();
    has_launch_only_ = has_launch_only_ || call.state == CallState::launch_only;
    // Beside known compute, a call counts for as long as it is in flight. Otherwise only its hold on the rank does.
    const bool is_in_flight = call.is_complete() && (result_.has_compute || call.taken_at == TakenAt::card);
    const Period time = is_in_flight ? Period{call.start(), call.end} : splits.blocked(rank_, ref);
    if (time.empty() || time.begin == 0) return;
    has_timed_calls_ = true;
    if (call.taken_at == TakenAt::card) beginnings_.add_card_work(call.begin < call.arrival ? call.begin : 0, time);
    const CallSplit& split = splits.of(rank_, ref);
    const auto wait = static_cast<Time>(is_in_flight ? std::max(split.wait, split.early) : split.wait);
    const Time ready = time.begin + std::min(wait, time.length());
    add(Activity::wait, {time.begin, ready});
    add(Activity::transfer, {ready, time.end});
    if (ref.op.is_point_to_point()) add(Activity::message, time);
  }

  void spend(double length, TimeParts& step) {
    const auto filled = [&](std::int64_t sum) {
      return length * static_cast<double>(std::min<std::int64_t>(sum, full_weight)) / full_weight;
    };
    const double compute = filled(weight(Activity::compute));
    step.length += length;
    step.compute += compute;
    if (weight(Activity::wait) == 0 && weight(Activity::transfer) == 0) {
      const double busy = filled(weight(Activity::compute) + weight(Activity::copy));
      step.copy += busy - compute;
      step.idle += length - busy;
      return;
    }
    step.communication += length;
    step.overlap += compute;
    step.exposed_communication += length - compute;
    (weight(Activity::wait) != 0 ? step.exposed_wait : step.exposed_transfer) += length - compute;
    if (weight(Activity::message) != 0) step.bubble += length - compute;
  }

  void note_gap(Period gap) {
    std::vector<Period>& gaps = result_.longest_gaps;
    if (gaps.size() == most_idle_gaps && gap.length() <= gaps.back().length()) return;
    gaps.insert(std::ranges::upper_bound(gaps, gap.length(), std::greater(), &Period::length), gap);
    if (gaps.size() > most_idle_gaps) gaps.pop_back();
  }

  void hide_unknown(TimeParts& step) const {
    if (!result_.has_compute) step.compute = step.overlap = step.copy = step.idle = NAN;
    // A thread that is blocked in a call computes nothing, but a card may compute on another stream.
    if (!result_.has_compute && (uses_card_ || !shows_blocking_)) step.exposed_communication = NAN;
    if (has_launch_only_ && !has_timed_calls_) {
      step.communication = step.overlap = step.exposed_communication = step.idle = step.bubble = NAN;
    }
    if (std::isnan(step.exposed_communication) || (has_timed_calls_ && !tells_waiting_))
      step.exposed_wait = step.exposed_transfer = NAN;
  }

  const RankRecord& rank_;
  StepBeginnings beginnings_;
  std::vector<Edge> edges_;
  Weights weights_{};
  RankStepTimes result_;
  bool tells_waiting_ = false;
  bool uses_card_ = false;
  bool shows_blocking_ = false;
  bool has_launch_only_ = false;
  bool has_timed_calls_ = false;
};

}  // namespace

TimeParts& TimeParts::operator+=(const TimeParts& other) {
  for (const auto part : step_parts) this->*part += other.*part;
  return *this;
}

TimeParts TimeParts::operator/(double divisor) const {
  TimeParts quotient = *this;
  for (const auto part : step_parts) quotient.*part /= divisor;
  return quotient;
}

bool tells_waiting(const Job& job, const Membership& member) {
  const std::vector<Rank>& members = job.communicator(member).members;
  const auto is_partner = [&](Rank rank) {
    const RankRecord* other = job.find_rank(rank);
    const Membership* theirs = other == nullptr ? nullptr : other->membership(member.comm);
    return theirs != nullptr && theirs != &member;
  };
  const auto is_measured = [](const DeviceTimes& times) { return times.wait != 0 || times.transit != 0; };
  return members.size() == 1 || std::ranges::any_of(members, is_partner) ||
         std::ranges::any_of(member.device_times, is_measured);
}

RankStepTimes step_times_of(const Job& job, const RankRecord& rank, const Splits& splits) {
  return StepSweep(job, rank, splits).run();
}

}  // namespace hccl_diag::collectives
