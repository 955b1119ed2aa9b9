#include "formats/capture/process_builder.hpp"

#include <algorithm>
#include <utility>

namespace hccl_diag::collectives {
namespace {

/// Totals only grow, and a ring may be older or newer than the last chunk.
Loss larger_of(const Loss& a, const Loss& b) {
  return {std::max(a.dropped_calls, b.dropped_calls), std::max(a.abandoned_messages, b.abandoned_messages),
          std::max(a.refused_records, b.refused_records), std::max(a.uncached_records, b.uncached_records),
          std::max(a.unwritten_events, b.unwritten_events)};
}

/// Communicators of one name and different roles would be taken for each other in a result.
std::string name_for_people(const CommInfo& info) {
  if (info.role == CommRole::captured) return info.name + " (captured)";
  return info.role == CommRole::replays ? info.name + " (graphs)" : info.name;
}

}  // namespace

template <class Handler>
void ProcessBuilder::decode(const capture::Chunk& chunk, const Handler& handler) {
  scale_ = capture::TimeScale(process_.start, chunk.anchor);
  const Time written = std::min(scale_.anchor_ns(), options_.horizon);
  const bool is_past = scale_.anchor_ns() <= options_.horizon;
  if (std::exchange(data_is_missing_, false)) gaps_.push_back({{life_.last_sign, written}, Gap::Cause::missing_data});
  // A chunk from after the horizon shows life at the horizon only if the heartbeat had not stopped before it.
  const bool was_silent = !is_past && life_.last_sign != 0 && life_.last_sign + 3 * second < written;
  if (!was_silent) life_.last_sign = std::max(life_.last_sign, written);
  period_.include(written);

  const auto on_progress = [&](CommId comm, const CommProgress& progress) {
    if (is_past) track(comm).advance_to(progress);
  };
  const auto on_loss = [&](CommId, const Loss& loss) { loss_ = larger_of(loss_, loss); };
  const auto on_level = [&](CommId, const LevelChange& change) { change_level(change); };
  const auto on_exit = [&](CommId, const Exit& exit) {
    if (exit.time <= options_.horizon) life_.exit = exit;
  };
  const auto on_activity = [&](CommId, const Activity& activity) {
    if (activity.time <= options_.horizon) activities_.add(activity, options_.window);
  };
  const auto on_note = [&](CommId comm, const CardNote& note) {
    if (note.time <= std::min(options_.horizon, options_.window.end)) track(comm).add(note);
  };
  const auto on_span = [&](CommId comm, const HostSpan& span) {
    if (span.end <= options_.horizon) track(comm).spans().add(span, options_.window);
  };
  const auto on_cost = [&](CommId, const OwnCost& cost) {
    if (is_past) cost_ = cost;
  };
  capture::decode_events(
      chunk.events, scale_,
      Overloaded{on_progress, on_loss, on_level, on_exit, on_note, on_span, on_cost, on_activity, handler});
}

void ProcessBuilder::skim(const capture::Chunk& chunk) {
  decode(chunk, [] {});
}

void ProcessBuilder::read(const capture::Chunk& chunk) {
  const Time horizon = options_.horizon;
  const Overloaded calls{
      [&](CommId comm, const Op& op) { begin(comm, op); },
      [&](CommId comm, const OpDetail& detail) { track(comm).detail(detail); },
      [&](CommId comm, const OpMark& mark) {
        if (mark.time <= horizon) track(comm).mark(mark);
      },
      [&](CommId comm, const OpEnd& end) {
        if (end.time <= horizon) track(comm).end(end);
      },
      [&](CommId comm, const CardTime& seen) {
        if (seen.time <= horizon) track(comm).see(seen, card_clocks_);
      },
      [&](CommId comm, const Mc2Group& group) {
        track(comm).add(CardNote{.time = group.time, .kind = CardNoteKind::name_asked});
      },
      [&](CommId comm, const Step& step) {
        if (options_.window.contains(step.time)) track(comm).add(step);
      },
      [&](CommId, const ThreadSample& sample) {
        if (options_.window.contains(sample.time)) samples_.threads.push_back(sample);
      },
      [&](CommId, const CounterSample& sample) {
        if (options_.window.contains(sample.time)) samples_.counters.push_back(sample);
      },
  };
  const auto tasks = [&](CommId comm, const Task& task) {
    if (options_.window.contains(task.begin)) track(comm).add(task);
  };
  options_.keeps_tasks ? decode(chunk, Overloaded{calls, tasks}) : decode(chunk, calls);
}

void ProcessBuilder::begin(CommId comm, const Op& op) {
  if (!op.id || op.begin > options_.horizon) return;
  CommTrack& own = track(comm);
  own.count(op.id);
  period_.include(op.begin);
  last_begin_ = std::max(last_begin_, op.begin);
  if (options_.window.contains(op.begin)) own.begin(op, call_site_index(op.call_site));
}

CommTrack& ProcessBuilder::track(CommId comm) {
  if (last_track_.second == nullptr || last_track_.first != comm) {
    last_track_ = {comm, &tracks_.try_emplace(comm, shapes_).first->second};
  }
  return *last_track_.second;
}

std::uint32_t ProcessBuilder::call_site_index(std::uint64_t address) {
  if (address == 0) return 0;
  return call_sites_.try_emplace(address, static_cast<std::uint32_t>(call_sites_.size())).first->second;
}

void ProcessBuilder::change_level(const LevelChange& change) {
  // Each segment restates the level.
  if (change.level == level_.level || change.time > options_.horizon) return;
  level_ = change;
  for (Gap& gap : gaps_) {
    if (gap.period.end == end_of_time) gap.period.end = change.time;
  }
  if (change.level == CaptureLevel::ops) gaps_.push_back({{change.time, end_of_time}, Gap::Cause::tasks_off});
  if (change.level == CaptureLevel::off) gaps_.push_back({{change.time, end_of_time}, Gap::Cause::capture_off});
  // Calls from before the pause may still arrive after its mark, so they are given up when it ends, too.
  if (std::ranges::any_of(gaps_, [&](const Gap& gap) { return gap.hides_calls() && gap.period.end >= change.time; })) {
    for (auto& [id, own] : tracks_) own.lose_sight(change.time);
  }
}

void ProcessBuilder::lose_sight() {
  for (auto& [id, own] : tracks_) own.lose_sight();
}

void ProcessBuilder::note_missing_data() {
  lose_sight();
  if (life_.last_sign == 0) life_.last_sign = process_.start.wall_ns;
  data_is_missing_ = true;
}

// A lost end leaves its call open for ever, and would make the rank look stuck in it.
void ProcessBuilder::doubt_old_open_calls() {
  if (level_.level == CaptureLevel::off) lose_sight();
  if (loss_.dropped_calls + loss_.abandoned_messages + loss_.unwritten_events == 0) return;
  for (auto& [id, own] : tracks_) own.lose_sight(last_begin_);
}

void ProcessBuilder::merge(const capture::RingSnapshot& ring) {
  if (ring.last_sign_of_life > options_.horizon) return;
  loss_ = larger_of(loss_, ring.loss);
  doubt_old_open_calls();
  // A copy of a living process's ring says nothing of the time after it, which the chunks may know.
  if (ring.alive && ring.taken + 3 * second < life_.last_sign) return;

  if (ring.interpreter) activities_.add(ring.interpreter->dump);
  if (!life_.exit && ring.exit && ring.exit->time <= options_.horizon) life_.exit = ring.exit;
  life_.alive = ring.alive;
  life_.checked = std::min(ring.taken, options_.horizon);
  life_.last_sign = std::max(life_.last_sign, ring.last_sign_of_life);
  for (const capture::RingComm& comm : ring.comms) {
    ring_comms_[comm.info.id] = comm.info;
    track(comm.info.id).merge(comm, options_.window);
    for (const capture::RingOp& entry : comm.ops) life_.last_sign = std::max(life_.last_sign, entry.changed);
    for (const HostSpan& span : comm.spans) life_.last_sign = std::max(life_.last_sign, span.end);
  }
  period_.include(life_.last_sign);
}

bool ProcessBuilder::has_passed_window() const {
  // Each communicator's calls are written in order, and those of different ones are never further apart than this.
  constexpr Time longest_reordering = 250 * millisecond;
  return last_begin_ > options_.window.end && last_begin_ - options_.window.end > longest_reordering &&
         !has_open_calls();
}

bool ProcessBuilder::has_open_calls() const {
  return std::ranges::any_of(tracks_, [](const auto& entry) { return entry.second.has_open_calls(); });
}

bool ProcessBuilder::waits_for_unread_call() const {
  return std::ranges::any_of(tracks_, [](const auto& entry) { return entry.second.waits_for_unread_call(); });
}

bool ProcessBuilder::card_is_behind_read_calls() const {
  return std::ranges::any_of(tracks_, [](const auto& entry) { return entry.second.card_is_behind_read_calls(); });
}

RankRecord ProcessBuilder::common_record(const capture::Definitions& definitions) const {
  RankRecord record{.host = process_.host,
                    .pid = process_.pid,
                    .program = process_.program,
                    .life = life_,
                    .period = period_.intersection(options_.window),
                    .loss = loss_,
                    .damaged = damaged_,
                    .samples = samples_,
                    .shapes = shapes_.shapes(),
                    .names = definitions.names};
  record.life.started = process_.start.wall_ns;
  if (cost_.time > record.life.started)
    record.cost = {cost_.time - record.life.started, cost_.call_ns, cost_.thread_ns};
  activities_.fill(record, definitions);
  for (const Gap& gap : gaps_) {
    if (gap.period.overlaps(options_.window)) record.gaps.push_back(gap);
  }
  record.call_sites.resize(call_sites_.size());
  for (const auto& [address, index] : call_sites_) {
    const auto defined = definitions.call_sites.find(address);
    if (defined != definitions.call_sites.end()) record.call_sites[index] = defined->second;
  }
  return record;
}

void ProcessBuilder::add_membership(CommTrack& own, const CommInfo& info, Time created, UnmatchedRank& rank) const {
  RankRecord& record = rank.record;
  record.steps.insert(record.steps.end(), own.steps().begin(), own.steps().end());
  if (own.is_destroyed()) own.spans().lose_sight(end_of_time);
  own.spans().move_to(record.tracks, options_.window);
  Membership& member = record.memberships.emplace_back(own.take(card_clocks_));
  member.comm = static_cast<CommIndex>(rank.comms.size());
  member.rank = info.rank;
  member.device = info.device;
  member.may_have_fused_ops = own.notes().contains(CardNoteKind::name_asked) && !member.progress.destroyed &&
                              member.progress.collectives + member.progress.point_to_point == 0;
  CommView& view = rank.comms.emplace_back(CommView{.name = name_for_people(info),
                                                    .size = info.size,
                                                    .members = info.members,
                                                    .created = created,
                                                    .role = info.role,
                                                    .identity = info.identity,
                                                    .parent_identity = info.parent_identity,
                                                    .parent_ranks = info.parent_ranks});
  view.is_over =
      options_.is_for_newest_calls && (info.role == CommRole::captured || own.notes().contains(CardNoteKind::resumed));
  if (info.role != CommRole::creation) return;

  // A rank that does not know the size gives the least that it can be.
  if (info.size == info.rank + 1) view.size = 0;
  const Call* const call = member.collectives.empty() ? nullptr : &member.collectives.front();
  const bool has_gone_on = call != nullptr && call->state == CallState::failed && last_begin_ > call->end;
  view.is_over = call == nullptr || has_gone_on || (call->state != CallState::open && call->state != CallState::failed);
  if (call != nullptr && call->is_complete()) {
    add_to_thread(record.tracks, record.shape_of(*call).thread,
                  {{.begin = call->begin, .end = call->end, .kind = SpanKind::unseen_wait, .taken_at = TakenAt::host}});
  }
}

std::vector<UnmatchedRank> ProcessBuilder::finish(const capture::Definitions& definitions, Rank fallback) {
  if (data_is_missing_) gaps_.push_back({{life_.last_sign, end_of_time}, Gap::Cause::missing_data});
  if (!life_.alive) doubt_old_open_calls();
  const RankRecord common = common_record(definitions);
  for (auto& [number, clock] : card_clocks_) clock.fit();

  std::map<Rank, UnmatchedRank> ranks;
  std::map<Rank, CardNotes> notes;
  for (auto& [id, own] : tracks_) {
    const std::map<CommId, CommInfo>& known = definitions.comms.contains(id) ? definitions.comms : ring_comms_;
    if (!known.contains(id)) continue;
    const CommInfo& info = known.at(id);
    const auto [place, is_new] = ranks.try_emplace(info.global_rank);
    UnmatchedRank& rank = place->second;
    if (is_new) rank.record = common;
    for (const auto& [kind, note] : own.notes()) keep_latest(notes[info.global_rank], note);
    // A ring does not say when a communicator was made, but one that only the ring knows is among the newest.
    const Time created = &known == &ring_comms_ ? life_.last_sign : scale_.to_ns(info.created);
    add_membership(own, info, created, rank);
  }
  if (ranks.empty()) ranks[fallback].record = common;

  std::vector<UnmatchedRank> result;
  for (auto& [number, rank] : ranks) {
    rank.record.rank = number;
    rank.record.card_fault = unrecovered_fault(notes[number]);
    for (const auto& [kind, note] : notes[number]) rank.card_notes.push_back(note);
    // A job that marks its steps itself knows them better than its framework does.
    if (rank.record.steps.empty() && tracks_.contains(no_comm)) rank.record.steps = tracks_.at(no_comm).steps();
    std::ranges::stable_sort(rank.record.steps, {}, &Step::time);
    result.push_back(std::move(rank));
  }
  return result;
}

std::vector<UnmatchedRank> ProcessBuilder::preview(const std::optional<capture::RingSnapshot>& ring,
                                                   const capture::Definitions& definitions, Rank fallback) const {
  ProcessBuilder copy(*this);
  copy.options_.is_for_newest_calls = true;
  copy.last_track_ = {no_comm, nullptr};
  for (auto& [id, own] : copy.tracks_) own.use_shapes(copy.shapes_);
  if (ring) copy.merge(*ring);
  return copy.finish(definitions, fallback);
}

void ProcessBuilder::forget_the_past(std::size_t kept) {
  constexpr std::ptrdiff_t most_bygones = 16;
  constexpr std::size_t few_shapes = 64;
  auto destroyed = std::ranges::count_if(tracks_, [](const auto& entry) { return entry.second.is_destroyed(); });
  std::erase_if(tracks_, [&](const auto& entry) { return entry.second.is_destroyed() && destroyed-- > most_bygones; });
  last_track_ = {no_comm, nullptr};
  auto surplus_gaps = std::ssize(gaps_) - most_bygones;
  std::erase_if(gaps_, [&](const Gap& gap) { return gap.period.end != end_of_time && surplus_gaps-- > 0; });

  samples_ = {};
  for (auto& [number, clock] : card_clocks_) clock.forget_the_past();
  activities_.forget_the_past();
  for (auto& [id, own] : tracks_) own.forget_old_calls(kept);
  if (shapes_.shapes().size() <= few_shapes) return;
  ShapeTable in_use;
  for (auto& [id, own] : tracks_) own.move_shapes_to(in_use);
  shapes_ = std::move(in_use);
}

}  // namespace hccl_diag::collectives
