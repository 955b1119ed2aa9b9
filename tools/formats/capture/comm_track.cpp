#include "formats/capture/comm_track.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace hccl_diag::collectives {
namespace {

CallState state_after(Outcome outcome) {
  switch (outcome) {
    case Outcome::completed:
      return CallState::completed;
    case Outcome::failed:
      return CallState::failed;
    case Outcome::cancelled:
      return CallState::cancelled;
    case Outcome::seen_complete:
      return CallState::seen_complete;
    default:
      return CallState::end_unknown;
  }
}

bool is_open_call(const Call& call) { return call.state == CallState::open; }

/// Whether it is followed on the card, and was not seen to end there.
bool awaits_card(const Call& call) {
  return call.taken_at == TakenAt::card && (call.state == CallState::open || call.state == CallState::end_unknown);
}

void see_arrival(Call& call, Time time) {
  call.state = CallState::open;
  call.is_queued = false;
  if (call.arrival == 0) call.arrival = std::max(time, call.begin);
}

void see_end(Call& call, Time time) {
  call.state = CallState::seen_complete;
  call.taken_at = TakenAt::host;
  call.is_queued = false;
  call.end = std::max(time, call.start());
}

/// The first call stays too: the hole in the numbers after it tells analyses that calls are missing. So does the one
/// before an open call, which shows that the rank has come that far.
void keep_newest_calls(std::vector<Call>& calls, std::size_t kept) {
  if (calls.size() <= kept + 1) return;
  constexpr std::size_t most_open = 256;
  std::size_t open = 0;
  const auto newest = calls.end() - static_cast<std::ptrdiff_t>(kept);
  const auto is_needless = [&](const Call& call) {
    return !(is_open_call(call) || (&call != &calls.back() && is_open_call((&call)[1]))) || ++open > most_open;
  };
  calls.erase(std::remove_if(calls.begin() + 1, newest, std::cref(is_needless)), newest);
}

}  // namespace

void CommTrack::begin(const Op& op, std::uint32_t call_site) {
  const Call call{.begin = op.begin,
                  .number = op.id.number(),
                  .shape = shapes_->intern({.count = op.count,
                                            .bytes = op.bytes,
                                            .root = op.root,
                                            .peer = op.peer,
                                            .tag = op.tag,
                                            .thread = op.thread,
                                            .stream = op.stream,
                                            .algorithm = op.algorithm,
                                            .kind = op.kind,
                                            .mode = op.mode,
                                            .engine = op.engine,
                                            .data_type = op.data_type,
                                            .reduce = op.reduce,
                                            .blocking = op.blocking}),
                  .pair_number = op.pair_number,
                  .call_site = call_site,
                  .state = op.launch_only ? CallState::launch_only : CallState::open,
                  .taken_at = op.launch_only ? TakenAt::launch : (op.on_card ? TakenAt::card : TakenAt::host),
                  .is_queued = op.on_card && !op.launch_only};
  std::vector<Call>& calls = op.id.is_point_to_point() ? member_.point_to_point : member_.collectives;
  if (calls.empty() || calls.back().number < call.number) {
    calls.push_back(call);
  } else if (member_.find(op.id) == nullptr) {
    calls.insert(std::ranges::lower_bound(calls, call.number, {}, &Call::number), call);
  }
}

void CommTrack::detail(const OpDetail& detail) {
  Call* call = member_.find(detail.op);
  if (call == nullptr) return;
  Shape shape = (*shapes_)[call->shape];
  shape.algorithm = detail.algorithm;
  shape.mode = detail.mode;
  shape.engine = detail.engine;
  call->shape = shapes_->intern(shape);
}

void CommTrack::mark(const OpMark& mark) {
  Call* call = member_.find(mark.op);
  if (mark.mark == Mark::launched) {
    if (call != nullptr && call->state == CallState::launch_only) call->end = mark.time;
  } else if (mark.mark == Mark::resumed) {
    end_wait(mark.op, mark.time);
  } else if (mark.mark == Mark::waiting || mark.mark == Mark::waiting_any) {
    if (call != nullptr && call->state == CallState::end_unknown) call->state = CallState::open;
    if (call != nullptr && call->state != CallState::open && call->state != CallState::launch_only) return;
    open_waits_.try_emplace(
        mark.op.token,
        Wait{.op = mark.op, .begin = mark.time, .thread = mark.thread, .any = mark.mark == Mark::waiting_any});
  }
}

void CommTrack::end(const OpEnd& end) {
  end_wait(end.op, end.time);
  Call* call = member_.find(end.op);
  if (call == nullptr) return;
  if (call->taken_at == TakenAt::card) {
    call->is_queued = false;
    call->arrival = 0;
    call->taken_at = end.outcome == Outcome::released ? TakenAt::launch : TakenAt::host;
  }
  if (call->taken_at == TakenAt::launch && end.outcome == Outcome::released) {
    call->state = CallState::launch_only;
    return;
  }
  call->state = state_after(end.outcome);
  call->end = call->state == CallState::end_unknown ? 0 : end.time;
  if (end.pair_number != 0) call->pair_number = end.pair_number;
  if (end.peer == no_rank) return;
  Shape shape = (*shapes_)[call->shape];
  shape.peer = end.peer;
  shape.tag = end.tag;
  shape.bytes = end.bytes;
  call->shape = shapes_->intern(shape);
}

void CommTrack::see(const CardTime& seen, CardClocks& clocks) {
  if (seen.stage != CardStage::arrived && seen.stage != CardStage::ended) return;
  if (seen.clock != 0) clocks[seen.clock].add(seen);
  Call* call = member_.find(seen.op);
  at_unread_call_[seen.stream] = call == nullptr;
  if (call == nullptr || !awaits_card(*call)) return;
  seen.stage == CardStage::arrived ? see_arrival(*call, seen.time) : see_end(*call, seen.time);
  if (seen.clock == 0) return;
  if (seen.stage == CardStage::arrived) clocks[seen.clock].add_launch(seen.card_ns, call->begin);
  stamps_.push_back({seen.op, seen.card_ns, seen.clock, seen.stage});
}

void CommTrack::add(const Task& task) { member_.tasks.push_back(task); }

void CommTrack::end_wait(OpId op, Time time) {
  if (open_waits_.empty()) return;
  auto wait = open_waits_.extract(op.token);
  if (!wait || member_.find(op) == nullptr) return;
  wait.mapped().end = std::max(time, wait.mapped().begin);
  member_.waits.push_back(wait.mapped());
}

void CommTrack::count(OpId op) {
  std::uint64_t& highest = op.is_point_to_point() ? member_.progress.point_to_point : member_.progress.collectives;
  highest = std::max(highest, op.number());
}

void CommTrack::advance_to(const CommProgress& progress) {
  CommProgress& own = member_.progress;
  own = {.collectives = std::max(own.collectives, progress.collectives),
         .point_to_point = std::max(own.point_to_point, progress.point_to_point),
         .dropped_calls = std::max(own.dropped_calls, progress.dropped_calls),
         .destroyed = own.destroyed || progress.destroyed};
}

void CommTrack::lose_sight(Time before) {
  spans_.lose_sight(before);
  std::erase_if(open_waits_, [&](const auto& entry) { return entry.second.begin < before; });
  const auto forget = [&](std::vector<Call>& calls, OpId (*id_of)(std::uint64_t)) {
    for (Call& call : calls) {
      if (is_open_call(call) && call.begin < before && !open_waits_.contains(id_of(call.number).token)) {
        call.state = CallState::end_unknown;
        call.is_queued = false;
      }
    }
  };
  forget(member_.collectives, OpId::collective);
  forget(member_.point_to_point, OpId::point_to_point);
}

void CommTrack::merge(const capture::RingComm& ring, const Period& window) {
  const CommProgress& own = member_.progress;
  if (ring.progress.collectives > own.collectives || ring.progress.point_to_point > own.point_to_point) lose_sight();
  advance_to(ring.progress);
  for (const capture::RingOp& entry : ring.ops) {
    if (window.contains(entry.op.begin)) merge(entry);
  }
  for (const capture::StreamPosition& position : ring.streams) merge(position);
  for (const HostSpan& span : ring.spans) spans_.add(span, window);
  for (const CardNote& note : ring.notes) add(note);
}

// A stream works in order, so its position tells the state of every call on it, whatever events were lost.
void CommTrack::merge(const capture::StreamPosition& position) {
  const auto update = [&](std::vector<Call>& calls, OpId (*id_of)(std::uint64_t)) {
    for (Call& call : calls) {
      if (!awaits_card(call) || stream_of(call) != position.stream) continue;
      if (position.ended.covers(id_of(call.number))) {
        see_end(call, position.ended.time);
      } else if (position.arrived.covers(id_of(call.number)) || call.arrival != 0) {
        see_arrival(call, position.arrived.time);
      } else {
        call.state = CallState::open;
        call.is_queued = true;
      }
    }
  };
  update(member_.collectives, OpId::collective);
  update(member_.point_to_point, OpId::point_to_point);
}

void CommTrack::merge(const capture::RingOp& entry) {
  const Op& op = entry.op;
  begin(op, 0);
  Call& call = *member_.find(op.id);
  if (call.end != 0 && call.state != CallState::launch_only) return;
  if (entry.outcome) {
    end({.op = op.id,
         .time = entry.changed,
         .bytes = op.bytes,
         .peer = op.peer,
         .tag = op.tag,
         .pair_number = op.pair_number,
         .outcome = *entry.outcome});
    return;
  }
  if (call.state == CallState::end_unknown) {
    call.state = CallState::open;
    call.is_queued = call.taken_at == TakenAt::card && call.arrival == 0;
  }
  if (call.end == 0)
    mark({.op = op.id, .time = entry.changed, .thread = (*shapes_)[call.shape].thread, .mark = entry.mark});
}

void CommTrack::forget_old_calls(std::size_t kept) {
  keep_newest_calls(member_.collectives, kept);
  keep_newest_calls(member_.point_to_point, kept);
  std::vector<Wait>& waits = member_.waits;
  waits.erase(waits.begin(), waits.end() - static_cast<std::ptrdiff_t>(std::min(waits.size(), kept)));
  std::erase_if(waits, [&](const Wait& wait) { return member_.find(wait.op) == nullptr; });
  steps_.clear();
  std::erase_if(stamps_, [&](const Stamp& stamp) { return member_.find(stamp.op) == nullptr; });
  spans_.forget_old_spans(kept);
}

void CommTrack::move_shapes_to(ShapeTable& next) {
  for (std::vector<Call>* calls : {&member_.collectives, &member_.point_to_point}) {
    for (Call& call : *calls) call.shape = next.intern((*shapes_)[call.shape]);
  }
}

bool CommTrack::has_open_calls() const {
  return std::any_of(member_.collectives.rbegin(), member_.collectives.rend(), is_open_call) ||
         std::any_of(member_.point_to_point.rbegin(), member_.point_to_point.rend(), is_open_call);
}

bool CommTrack::waits_for_unread_call() const {
  return std::ranges::any_of(open_waits_, [&](const auto& entry) { return member_.find(entry.second.op) == nullptr; });
}

bool CommTrack::card_is_behind_read_calls() const {
  // Going back from the newest call, each stream with an unfinished call must show a finished one before any hole.
  const auto is_behind = [&](const std::vector<Call>& calls) {
    Streams pending;
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      if (call->state == CallState::end_unknown && awaits_card(*call)) return true;
      if (awaits_card(*call) || call->is_complete()) pending[stream_of(*call)] = awaits_card(*call);
      const std::uint64_t before = call + 1 == calls.rend() ? 0 : call[1].number;
      if (before + 1 != call->number && pending.any()) return true;
    }
    return false;
  };
  if (notes_.contains(CardNoteKind::resumed)) return false;
  return (at_unread_call_.any() && !is_destroyed()) || is_behind(member_.collectives) ||
         is_behind(member_.point_to_point);
}

void CommTrack::apply_stamps(const CardClocks& clocks) {
  for (const Stamp& stamp : std::exchange(stamps_, {})) {
    Call* call = member_.find(stamp.op);
    if (call == nullptr) continue;
    const Time time = std::max(clocks.at(stamp.clock).to_host(stamp.card_ns), call->begin);
    if (stamp.stage == CardStage::arrived && call->arrival != 0) {
      call->arrival = time;
      if (call->is_complete()) call->end = std::max(call->end, time);
    } else if (stamp.stage == CardStage::ended && call->is_complete()) {
      call->end = std::max(time, call->arrival);
      call->state = CallState::completed;
      call->taken_at = TakenAt::card;
    }
  }
}

// What a recovery left open will never run. And a call has ended if its stream has ended a later one.
void CommTrack::settle_followed_calls(std::vector<Call>& calls) const {
  const bool was_resumed = notes_.contains(CardNoteKind::resumed);
  std::array<Time, UINT8_MAX + 1> later_ends{};  // By stream.
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    const std::uint8_t stream = stream_of(*call);
    Time& later_end = later_ends[stream];
    if (stream != 0 && call->is_complete()) later_end = call->end;
    if (is_open_call(*call) && (was_resumed || (later_end != 0 && awaits_card(*call)))) {
      call->state = CallState::end_unknown;
      call->is_queued = false;
    }
  }
}

Membership CommTrack::take(const CardClocks& clocks) {
  apply_stamps(clocks);
  settle_followed_calls(member_.collectives);
  settle_followed_calls(member_.point_to_point);
  for (const auto& [token, wait] : open_waits_) {
    if (member_.find(wait.op) != nullptr) member_.waits.push_back(wait);
  }
  std::ranges::sort(member_.waits, {}, [](const Wait& wait) { return std::pair(wait.begin, wait.op); });
  member_.collectives.shrink_to_fit();
  member_.point_to_point.shrink_to_fit();
  member_.waits.shrink_to_fit();
  member_.tasks.shrink_to_fit();
  return std::exchange(member_, {});
}

}  // namespace hccl_diag::collectives
