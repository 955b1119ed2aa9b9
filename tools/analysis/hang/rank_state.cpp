#include "analysis/hang/rank_state.hpp"

#include <algorithm>
#include <span>

#include "job/card_errors.hpp"
#include "job/unfollowed_calls.hpp"

namespace hccl_diag::collectives::hang {
namespace {

/// A running process renews its crash ring four times within this period.
constexpr Time frozen_after = 2 * second;
/// More of one rank's unfinished calls than this tell nothing new.
constexpr std::size_t most_pending = 64;
constexpr std::size_t recent_calls = 256;

Time begin_of(const RankCall& call) { return call.call->begin; }

/// A call that ends in a timeout has made no progress. 0 if there is no such end.
Time successful_end_of(const Call& call) { return call.state == CallState::failed ? 0 : call.end; }

/// Whether it says when it waits for a call. If it never does, its calls are taken to run in turn on a card.
bool ever_waits(const RankRecord& rank) {
  const auto blocks = [](const Shape& shape) { return shape.blocking && shape.kind != OpKind::comm_init; };
  return std::ranges::any_of(rank.shapes, blocks) ||
         std::ranges::any_of(rank.memberships, [](const Membership& member) { return !member.waits.empty(); });
}

bool shows_replays(const RankRecord& rank) {
  return std::ranges::count(rank.shapes, OpKind::graph_replay, &Shape::kind) != 0;
}

/// An error that we do not know and that most ranks share is more likely the software's than a card's.
bool has_failed_card(const RankRecord& rank, const Job& job) {
  if (!rank.card_fault) return false;
  const CardError error = card_error(rank.card_fault->code);
  const auto has_it = [&](const RankRecord& other) {
    return other.card_fault && other.card_fault->code == rank.card_fault->code;
  };
  if (!error.meaning.empty()) return !error.victims_get_it;
  return 2 * static_cast<std::size_t>(std::ranges::count_if(job.ranks, has_it)) <= job.world_size;
}

class StateBuilder {
 public:
  StateBuilder(const UnfollowedCalls& unfollowed, const Job& job, const RankRecord& rank)
      : unfollowed_(unfollowed), job_(job), rank_(rank), host_progress_(rank.life.started) {
    state_.record = &rank;
    state_.has_failed_card = has_failed_card(rank, job);
    state_.has_streams = std::ranges::any_of(rank.shapes, [](const Shape& shape) { return shape.stream != 0; });
    state_.has_queue = state_.has_streams || !ever_waits(rank);
  }

  RankState build(bool job_shows_replays) && {
    for_each_own_call(rank_, [&](const RankCall& call) { add(call); });
    add_failed_calls();
    add_spans();
    drop_calls_if_finished();
    const Time progress = add_queues();

    state_.last_seen = std::max({rank_.life.last_sign, progress, state_.is_alive() ? rank_.life.checked : 0});
    if (rank_.life.exit) state_.last_seen = std::max(rank_.life.exit->time, progress);
    state_.quiet = job_.has.signs_of_life ? state_.last_seen - progress : end_of_time;
    state_.is_hidden = !rank_.life.alive.has_value() && std::ranges::any_of(rank_.gaps, [&](const Gap& gap) {
      return gap.hides_calls() && gap.period.end > progress;
    });

    const auto runs_unseen = [&](const Shape& shape) {
      return shape.mode == OpMode::graph || (shape.mode == OpMode::stream_capture && !job_shows_replays);
    };
    note(BlindSpot::graph, std::ranges::any_of(rank_.shapes, runs_unseen));
    note(BlindSpot::fused_ops, std::ranges::any_of(rank_.memberships, &Membership::may_have_fused_ops));
    note(BlindSpot::messages, !job_.has.messages);
    // After a failed query nothing more is known of the card, so only the time before it counts as standing still.
    note(BlindSpot::card_timeout,
         rank_.card_fault && !state_.has_failed_card && rank_.card_fault->time < progress + frozen_after);
    return std::move(state_);
  }

 private:
  void note(BlindSpot spot, bool applies) {
    if (applies) state_.blind_spots.insert(spot);
  }

  void add(const RankCall& call) {
    const Call& own = *call.call;
    host_progress_ = std::max({host_progress_, own.begin, successful_end_of(own)});
    card_progress_ = std::max({card_progress_, own.arrival, own.is_complete() ? own.end : 0});
    if (own.is_complete()) last_success_ = std::max(last_success_, own.begin);
    if (!state_.last || own.begin >= begin_of(state_.last)) state_.last = call;
    if (own.state == CallState::failed) failed_.push_back(call);

    const bool is_open = own.state == CallState::open;
    if (is_open && call.is_waited_for()) {
      state_.waits_in.push_back(call);
    } else if (is_open && call.shape().stream == 0 && (state_.has_streams || !state_.has_queue)) {
      state_.pending.push_back(call);
    } else if (is_open || unfollowed_.is_blocked(call)) {
      queued_.push_back(call);
    }
    note(BlindSpot::launch_only, state_.has_queue && unfollowed_.may_be_running(call));
  }

  /// A rank that gave up with an error was waiting until then.
  void add_failed_calls() {
    for (const RankCall& call : failed_) {
      if (begin_of(call) < last_success_ || state_.waits_in.size() >= most_pending) continue;
      state_.waits_in.push_back(call);
      state_.failed_at = state_.failed_at == 0 ? call.call->end : std::min(state_.failed_at, call.call->end);
    }
  }

  void add_spans() {
    for (const Membership& member : rank_.memberships) {
      if (!member.waits.empty()) host_progress_ = std::max(host_progress_, member.waits.back().begin);
    }
    for (const Track& track : rank_.tracks) {
      for (const Span& span : track.spans) {
        // A host may wait for its card again and again, with a timeout or with nothing to wait for.
        if (span.kind == SpanKind::graph_replay || span.kind == SpanKind::unseen_wait) {
          host_progress_ = std::max({host_progress_, span.begin, span.end});
        }
        state_.waits_for_card |= span.kind == SpanKind::card_wait && span.end == 0;
        note(BlindSpot::unseen_wait, span.kind == SpanKind::unseen_wait && span.end == 0);
      }
    }
  }

  void drop_calls_if_finished() {
    const RankCall& last = state_.last;
    state_.has_finished = (last && last.shape().kind == OpKind::finalize && last.call->is_complete()) ||
                          (rank_.life.exit && rank_.life.exit->status == 0);
    if (!state_.has_finished) return;
    state_.pending.clear();
    std::erase_if(queued_, [](const RankCall& call) { return call.call->state == CallState::open; });
    for (std::vector<RankCall>* calls : {&state_.waits_in, &queued_}) {
      std::erase_if(*calls, [](const RankCall& call) { return call.op.is_point_to_point(); });
    }
  }

  /// A stream can be only at its first unfinished call, or at those that were launched together with that one.
  /// Returns when the rank last made progress, for which launches do not count while its card has work.
  Time add_queues() {
    std::ranges::stable_sort(queued_, {}, begin_of);
    std::map<std::uint32_t, Time> first_of_stream;
    for (const RankCall& call : queued_) {
      const Time first = first_of_stream.try_emplace(call.shape().stream, begin_of(call)).first->second;
      (begin_of(call) == first && !call.call->is_queued ? state_.waits_in : state_.pending).push_back(call);
    }
    std::ranges::stable_sort(state_.waits_in, {}, begin_of);
    std::ranges::stable_sort(state_.pending, {}, begin_of);
    if (state_.pending.size() > most_pending) state_.pending.resize(most_pending);
    if (queued_.empty() || queued_.front().call->state != CallState::open) return host_progress_;

    const RankCall& oldest = queued_.front();
    if (oldest.call->is_queued && (state_.waits_in.empty() || begin_of(state_.waits_in.front()) > begin_of(oldest))) {
      state_.not_reached = oldest;
      const OpId previous = OpId::collective(oldest.call->number - 1);
      note(BlindSpot::launch_only, job_.has.consecutive_numbers && !oldest.op.is_point_to_point() &&
                                       oldest.call->number > 1 && oldest.membership->find(previous) == nullptr);
    }
    return std::max(card_progress_, begin_of(oldest));
  }

  const UnfollowedCalls& unfollowed_;
  const Job& job_;
  const RankRecord& rank_;
  RankState state_;
  std::vector<RankCall> queued_;  ///< The unfinished calls on its card.
  std::vector<RankCall> failed_;
  Time host_progress_;
  Time card_progress_ = 0;
  Time last_success_ = 0;
};

Time longest_pause_of(const RankRecord& rank) {
  std::vector<Time> times;
  Time known_from = 0;
  for (const Membership& member : rank.memberships) {
    for (std::span<const Call> calls : {std::span(member.collectives), std::span(member.point_to_point)}) {
      // Only the last unbroken run of numbers shows all that the rank did. A first call also sets links up.
      std::size_t count = 0;
      std::size_t run = 0;
      for (auto call = calls.rbegin(); call != calls.rend() && run < recent_calls; ++call, ++count) {
        if (call->number + count != calls.back().number) break;
        if (call->is_queued) continue;
        if (call->number != 1) times.push_back(call->start());
        if (successful_end_of(*call) != 0) times.push_back(call->end);
        ++run;
      }
      if (count != 0 && count < calls.size()) known_from = std::max(known_from, calls[calls.size() - count].start());
    }
  }
  for (const Gap& gap : rank.gaps) {
    if (gap.hides_calls()) known_from = std::max(known_from, gap.period.end);
  }
  std::erase_if(times, [&](Time time) { return time < known_from; });
  std::ranges::sort(times);
  Time longest = 0;
  for (std::size_t at = times.size() - std::min(times.size(), 2 * recent_calls) + 1; at < times.size(); ++at) {
    longest = std::max(longest, times[at] - times[at - 1]);
  }
  return longest;
}

}  // namespace

bool RankState::is_frozen() const { return is_alive() && record->life.checked > record->life.last_sign + frozen_after; }

std::vector<RankState> rank_states(const ExecutionGraph& graph) {
  const Job& job = graph.job();
  const UnfollowedCalls unfollowed(graph);
  const bool job_shows_replays = std::ranges::any_of(job.ranks, shows_replays);
  std::vector<RankState> states(job.world_size);
  for (const RankRecord& rank : job.ranks) {
    states.at(rank.rank) = StateBuilder(unfollowed, job, rank).build(job_shows_replays);
  }
  return states;
}

Time longest_recent_pause(const Job& job) {
  Time longest = 0;
  for (const RankRecord& rank : job.ranks) longest = std::max(longest, longest_pause_of(rank));
  return longest;
}

}  // namespace hccl_diag::collectives::hang
