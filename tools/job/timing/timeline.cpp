#include "job/timing/timeline.hpp"

#include <algorithm>
#include <array>
#include <queue>

#include "io/parallel.hpp"
#include "job/merge.hpp"
#include "job/timing/dependencies.hpp"

namespace hccl_diag::collectives {
namespace {

/// Where a call's end was taken, as far as it shows when the rank could go on. A watchdog's poll does not.
TakenAt usable_basis(const RankCall& call, const Splits& splits) {
  if (call.call->state == CallState::completed) return call.call->taken_at;
  if (call.call->state != CallState::seen_complete || call.call->taken_at != TakenAt::host) return TakenAt::launch;
  // An op on a card's stream is seen to end by a poll of its event.
  if (call.shape().stream != 0) return TakenAt::launch;
  return splits.has_blocking_calls(*call.rank) || !splits.held(*call.rank, call).empty() ? TakenAt::host
                                                                                         : TakenAt::launch;
}

bool has_run(const RankCall& call) {
  return call.shape().mode != OpMode::stream_capture && call.call->state != CallState::open &&
         (call.call->state != CallState::cancelled || call.shape().kind == OpKind::probe);
}

/// Whether the call moves no data, and the data shows nobody that it waits for.
bool waits_for_unseen(OpKind kind, const MatchedOp* op) {
  return kind == OpKind::probe || kind == OpKind::window_lock ||
         (kind == OpKind::barrier && op != nullptr && op->member_count == 1);
}

TakenAt basis_of(const Job& job, const Splits& splits) {
  std::array<std::size_t, 3> counts{};
  for (const RankRecord& rank : job.ranks) {
    for_each_own_call(rank, [&](const RankCall& call) {
      if (has_run(call) && call.call->state != CallState::end_unknown)
        ++counts.at(static_cast<std::size_t>(usable_basis(call, splits)));
    });
  }
  const auto [launched, on_host, on_card] = counts;
  if (launched > on_host + on_card) return TakenAt::launch;
  return on_card >= on_host && on_card != 0 ? TakenAt::card : TakenAt::host;
}

/// Answers how much of a sorted series of periods lies in each of a rising series of other periods.
class PeriodCursor {
 public:
  explicit PeriodCursor(std::vector<Period> periods) : periods_(std::move(periods)) {
    std::ranges::sort(periods_, {}, &Period::begin);
  }

  struct Overlap {
    Time length = 0;
    Time last_end = 0;  ///< 0 if there is none.
  };

  Overlap within(const Period& period) {
    while (next_ < periods_.size() && periods_[next_].end <= period.begin) ++next_;
    Overlap overlap;
    for (std::size_t at = next_; at < periods_.size() && periods_[at].begin < period.end; ++at) {
      const Period shared = periods_[at].intersection({std::max(period.begin, overlap.last_end), period.end});
      if (!shared.empty()) overlap = {overlap.length + shared.length(), shared.end};
    }
    return overlap;
  }

 private:
  std::vector<Period> periods_;
  std::size_t next_ = 0;
};

/// A call on the job's clock.
struct TimedCall {
  const Call* call = nullptr;
  CommIndex comm = 0;
  std::uint32_t stream = 0;
  Time launch = 0;
  Time start = 0;
  Time ready = 0;  ///< When the last rank that it needed had arrived.
  Time end = 0;
  SyncPoint op = no_sync_point;
  SyncPoint needs = no_sync_point;
  SyncPoint release = no_sync_point;
  bool is_send = false;
  bool is_held = false;  ///< A thread is known to have waited for it.
  bool is_queued = false;
};

/// A time in which the rank is known to wait: for a call, or else for something that the data does not show.
struct Hold {
  Period period;
  const TimedCall* call = nullptr;
  bool only_waits = false;
};

class TimelineBuilder {
 public:
  struct Context {
    const ExecutionGraph& graph;
    const Clocks& clocks;
    const Splits& splits;
    const Dependencies& dependencies;
    TakenAt basis;
    Time origin;
  };

  TimelineBuilder(const Context& context, std::size_t index)
      : context_(context),
        index_(index),
        rank_(context.graph.job().ranks[index]),
        releases_(context.dependencies.releases[index]) {}

  Timeline build() && {
    gather_calls();
    gather_spans();
    if (calls_.empty()) return {};
    merge_runs(holds_, [](const Hold& hold) { return hold.period.begin; });
    unknown_.emplace(std::move(unknown_periods_));
    host_waits_.emplace(std::move(host_wait_periods_));
    timeline_.segments.reserve(calls_.size() + 1);
    now_ = std::ranges::min(calls_, {}, &TimedCall::start).start;
    timeline_.start = since_origin(now_);

    auto hold = std::ranges::lower_bound(holds_, now_, {}, [](const Hold& one) { return one.period.begin; });
    for (const TimedCall& call : calls_) {
      for (; hold != holds_.end() && hold->period.begin < call.start; ++hold) begin_wait(*hold);
      arrive(call);
    }
    for (; hold != holds_.end(); ++hold) begin_wait(*hold);
    release_until(end_of_time);
    end_wait();
    timeline_.end = since_origin(std::max(now_, end_background_calls(end_of_time).end));
    return std::move(timeline_);
  }

 private:
  Time to_job(Time time) const { return time == end_of_time ? time : context_.clocks.to_job(index_, time); }
  Period to_job(const Period& period) const { return {to_job(period.begin), to_job(period.end)}; }
  double since_origin(Time time) const { return static_cast<double>(elapsed(context_.origin, time)); }

  void gather_calls() {
    const std::vector<CallRef> refs = calls_in_time_order(rank_);
    calls_.reserve(refs.size());
    // What comes before a job's first step is its start-up, in which ranks differ for no fault.
    const Time first_step = rank_.steps.size() > 1 && rank_.steps[0].number == 0 ? rank_.steps[0].time : 0;
    for (const CallRef& ref : refs) {
      if (ref.call->begin >= first_step) gather({ref, &rank_});
    }
    // The work before a batch is named after its send, which all stages of a pipeline make after the same work.
    for (auto first = calls_.begin(); first != calls_.end();) {
      const auto last =
          std::find_if(first, calls_.end(), [&](const TimedCall& call) { return call.start != first->start; });
      if (last - first > 1 && !first->is_held) join_batch({first, last});
      const auto send = std::find_if(first, last, [](const TimedCall& call) { return call.is_send; });
      if (send != last) std::tie(first->call, first->comm) = std::pair(send->call, send->comm);
      first = last;
    }
    Time next_start = end_of_time;
    for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
      call->is_queued = call->start > next_start;
      next_start = std::min(next_start, call->start);
    }
    if (!context_.graph.job().has.consecutive_numbers) return;
    const auto skips = [](const Call& call, const Call& next) { return next.number != call.number + 1; };
    for (const Membership& member : rank_.memberships) {
      for (const std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
        for (auto call = calls->begin(); (call = std::adjacent_find(call, calls->end(), skips)) != calls->end();
             ++call) {
          unknown_periods_.push_back(to_job({call->start(), call[1].start()}));
        }
      }
    }
  }

  /// The calls of a batch end together, once the last of their peers has arrived.
  static void join_batch(std::span<TimedCall> batch) {
    const Time ready = std::ranges::max(batch, {}, &TimedCall::ready).ready;
    for (TimedCall& call : batch) call.ready = std::min(ready, call.end);
  }

  void gather(const RankCall& ref) {
    const Call& call = *ref.call;
    const Shape& shape = ref.shape();
    const TakenAt basis = context_.basis;
    if (!has_run(ref)) return;
    Period held = context_.splits.held(rank_, ref);
    const MatchedOp* op = context_.graph.op_of(ref);
    const bool only_waits = waits_for_unseen(shape.kind, op);
    if (basis != TakenAt::host && !held.empty()) {
      if (basis == TakenAt::card) return host_wait_periods_.push_back(to_job(held));
    } else if (basis != TakenAt::launch && usable_basis(ref, context_.splits) != basis &&
               (basis == TakenAt::card || shape.blocking)) {
      return unknown_periods_.push_back(to_job({call.begin, call.begin + 1}));
    }
    const std::size_t index = context_.graph.index_of(ref);
    if (only_waits && basis == TakenAt::card) held = {call.start(), call.end};
    const Time own_start = basis == TakenAt::card ? call.start() : call.begin;
    const Time start = to_job(own_start);
    const Time ready = start + static_cast<Time>(context_.splits.of(rank_, ref).early);
    const bool has_end = call.state == CallState::completed && basis != TakenAt::launch;
    TimedCall& timed = calls_.emplace_back(TimedCall{.call = &call,
                                                     .comm = ref.membership->comm,
                                                     .stream = shape.stream,
                                                     .launch = start - (own_start - call.begin),
                                                     .start = start,
                                                     .ready = ready,
                                                     // A host that waits for a launched op does so until then at least.
                                                     .end = has_end ? std::max(start, to_job(call.end)) : ready,
                                                     .is_send = shape.kind == OpKind::send,
                                                     .is_held = !held.empty()});
    if (op != nullptr) timed.op = static_cast<SyncPoint>(op - context_.graph.ops().data());
    if (context_.dependencies.needs_members[index]) timed.needs = timed.op;
    const auto release = context_.dependencies.needs_release.find(index);
    if (release != context_.dependencies.needs_release.end()) timed.release = release->second;
    if (timed.is_held) holds_.push_back({to_job(held), &timed, only_waits});
  }

  void gather_spans() {
    for (const Gap& gap : rank_.gaps) {
      if (gap.hides_calls()) unknown_periods_.push_back(to_job(gap.period));
    }
    for (const Track& track : rank_.tracks) {
      for (const Span& span : track.spans) {
        if (span.end < span.begin) continue;
        const bool is_wait =
            span.kind == SpanKind::unseen_wait || (span.kind == SpanKind::card_wait && context_.basis != TakenAt::host);
        if (is_wait && context_.basis == TakenAt::card && track.kind == Track::Kind::thread) {
          host_wait_periods_.push_back(to_job({span.begin, span.end}));
        } else if (is_wait) {
          holds_.push_back({to_job({span.begin, span.end}), nullptr, true});
        }
      }
    }
  }

  void arrive(const TimedCall& call) {
    const bool shares_arrival =
        call.start < wait_.end || (call.start == now_ && !timeline_.segments.empty() && !wait_.end);
    Segment& segment =
        call.is_queued || shares_arrival ? timeline_.segments.emplace_back() : work_until(call.start, call);
    segment.arrives = call.op;
    segment.stream = call.stream;
    segment.next_transfer = static_cast<float>(call.end - std::min(call.end, call.ready));
    segment.is_queued = call.is_queued;
    if (context_.basis == TakenAt::card && call.launch != call.start) {
      const Period since_launch{std::exchange(last_launch_, call.launch), call.launch};
      const PeriodCursor::Overlap waits = host_waits_->within(since_launch);
      segment.launch_lead = static_cast<float>(elapsed(call.launch, call.start));
      segment.host_work = static_cast<float>(since_launch.length() - waits.length);
      if (waits.last_end != 0) segment.after_sync = static_cast<float>(call.launch - waits.last_end);
    }
    if (!call.is_held) background_.push(&call);
  }

  void begin_wait(const Hold& hold) {
    if (hold.period.begin > std::max(now_, wait_.end)) {
      work_until(hold.period.begin, hold.call != nullptr ? *hold.call : calls_.front()).begins_wait = true;
      if (hold.call == nullptr) timeline_.segments.back().call = nullptr;
    }
    wait_.end = std::max(wait_.end, hold.period.end);
    // A wait for something unseen is left out of a replay, since the call that follows it then waits in its place.
    if (hold.only_waits) wait_.ready = std::max(wait_.ready, hold.period.end);
    if (!hold.only_waits) waited_calls_.push_back(hold.call);
  }

  /// Calls that are waited for together hold the rank until the last of them is ready, and share one transfer.
  void end_wait() {
    if (wait_.end == 0) return;
    if (!waited_calls_.empty()) {
      std::iter_swap(std::ranges::max_element(waited_calls_, {}, &TimedCall::ready), waited_calls_.end() - 1);
      for (const TimedCall* call : waited_calls_) leave(*call, 0, false);
      const Time ready = std::max({now_, wait_.ready, waited_calls_.back()->ready});
      timeline_.segments.back().transfer = static_cast<float>(wait_.end - std::min(wait_.end, ready));
    }
    now_ = std::max(now_, std::exchange(wait_, {}).end);
    waited_calls_.clear();
  }

  void leave(const TimedCall& call, Time transfer, bool unmarked) {
    const Segment segment{.leaves = call.needs, .transfer = static_cast<float>(transfer), .leaves_unmarked = unmarked};
    if (call.release != no_sync_point) {
      timeline_.segments.push_back(segment);
      timeline_.segments.back().leaves = call.release;
    }
    timeline_.segments.push_back(segment);
    can_extend_ = timeline_.segments.size();
  }

  struct Ends {
    Time ready = 0;
    Time end = 0;
    const TimedCall* last = nullptr;
  };

  Ends end_background_calls(Time until) {
    Ends latest;
    for (; !background_.empty() && background_.top()->end <= until; background_.pop()) {
      const TimedCall& call = *background_.top();
      // A call that needed nobody has no sync point for its transfer to follow, so only what is left of it counts.
      const bool needs_nobody = call.needs == no_sync_point && call.release == no_sync_point;
      leave(call, call.end - std::min(call.end, needs_nobody ? std::max({call.ready, now_, latest.end}) : call.ready),
            true);
      latest = {std::max(latest.ready, call.ready), call.end, &call};
    }
    return latest;
  }

  void release_until(Time time) {
    for (; !releases_.empty() && releases_.front().time < time; releases_ = releases_.subspan(1)) {
      timeline_.segments.push_back({.arrives = releases_.front().sync_point});
    }
  }

  Segment& work_until(Time time, const TimedCall& call) {
    release_until(time);
    const bool is_first = timeline_.segments.empty();
    end_wait();
    const Ends ends = end_background_calls(time);
    std::vector<Segment>& segments = timeline_.segments;
    Segment& segment = can_extend_ != 0 && can_extend_ == segments.size() ? segments.back() : segments.emplace_back();
    can_extend_ = 0;
    segment.work =
        is_first || unknown_->within({now_, time}).last_end != 0 ? Segment::Work::unknown : Segment::Work::known;
    segment.length = static_cast<float>(time - std::min(time, now_));
    segment.after_arrival = static_cast<float>(time - std::min(time, std::max(now_, ends.ready)));
    segment.after_end = static_cast<float>(time - std::min(time, std::max(now_, ends.end)));
    segment.follows_end = ends.last != nullptr;
    segment.follows_collective = segment.follows_end && !is_point_to_point(rank_.shape_of(*ends.last->call).kind);
    segment.follows_own_stream = segment.follows_end && call.stream != 0 && ends.last->stream == call.stream;
    segment.time = static_cast<float>(since_origin(time));
    segment.call = call.call;
    segment.comm = call.comm;
    now_ = std::max(now_, time);
    return segment;
  }

  struct EndsLater {
    bool operator()(const TimedCall* a, const TimedCall* b) const { return a->end > b->end; }
  };

  const Context& context_;
  std::size_t index_;
  const RankRecord& rank_;
  std::span<const Dependencies::Release> releases_;

  /// Sorted by launch. It never grows past its reserve, so pointers into it stay valid.
  std::vector<TimedCall> calls_;
  std::vector<Hold> holds_;
  std::vector<Period> unknown_periods_;
  std::vector<Period> host_wait_periods_;
  std::optional<PeriodCursor> unknown_;
  std::optional<PeriodCursor> host_waits_;

  Timeline timeline_;
  Time now_ = 0;
  Time last_launch_ = 0;
  Ends wait_;  ///< The wait that the rank is in. Its `end` is 0 if there is none.
  std::vector<const TimedCall*> waited_calls_;
  std::priority_queue<const TimedCall*, std::vector<const TimedCall*>, EndsLater> background_;
  std::size_t can_extend_ = 0;  ///< The number of segments when the last one only leaves an op, so work can join it.
};

}  // namespace

Timelines build_timelines(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits) {
  const Job& job = graph.job();
  const Dependencies dependencies(graph, clocks, splits);
  Timelines timelines{.basis = basis_of(job, splits),
                      .has_one_clock = clocks.clocks.size() <= 1,
                      .origin = job.ranks.empty() ? 0 : clocks.to_job(0, job.ranks[0].period.begin),
                      .sync_point_count = dependencies.sync_point_count,
                      .ranks = std::vector<Timeline>(job.ranks.size())};
  const TimelineBuilder::Context context{graph, clocks, splits, dependencies, timelines.basis, timelines.origin};
  parallel_for(job.ranks.size(),
               [&](std::size_t index) { timelines.ranks[index] = TimelineBuilder(context, index).build(); });
  return timelines;
}

}  // namespace hccl_diag::collectives
