#include "tests/tools/analysis/hang/card_job.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "job/shape_table.hpp"

namespace hccl_diag::test {
namespace {

using collectives::millisecond;
using collectives::second;

constexpr Time card_job_start = 1'700'000'000 * second;
constexpr Time launch_time = 1000;

Rank place_among(const std::vector<Rank>& members, Rank rank) {
  return static_cast<Rank>(std::ranges::find(members, rank) - members.begin());
}

}  // namespace

/// Gives every instruction the times that it can have, until nothing more can happen.
class CardJob::Simulation {
 public:
  explicit Simulation(const CardJob& job) : job_(job), programs_(job.programs_), first_unfinished_(programs_.size()) {}

  Programs run() && {
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (Rank rank = 0; rank < programs_.size(); ++rank) has_moved |= advance(rank);
    }
    return std::move(programs_);
  }

 private:
  using enum Instruction::Kind;
  /// A communicator, a sender and a receiver or twice `no_rank`, and a number.
  using Meeting = std::tuple<std::string, Rank, Rank, std::uint64_t>;

  static std::vector<Meeting> meetings_of(Rank rank, const Instruction& one) {
    if (one.messages.empty()) return {{one.comm, no_rank, no_rank, one.number}};
    std::vector<Meeting> meetings;
    for (std::size_t at = 0; at < one.messages.size(); ++at) {
      const bool sends = one.messages[at].kind == OpKind::send;
      const Rank peer = one.messages[at].peer;
      meetings.emplace_back(one.comm, sends ? rank : peer, sends ? peer : rank, one.pair_numbers[at]);
    }
    return meetings;
  }

  static bool is_on_host(const Instruction& one) { return one.kind >= synchronize; }

  /// When all that it waits for has ended, or 0.
  static Time start_of(const Instruction& one, std::span<const Instruction> earlier) {
    Time time = one.launch;
    for (std::size_t at = 0; at < (one.kind == synchronize ? earlier.size() : one.after.size()); ++at) {
      const Time end = earlier[one.kind == synchronize ? at : one.after[at]].end;
      if (end == 0) return 0;
      time = std::max(time, end);
    }
    return time;
  }

  Time end_of(Rank rank, const Instruction& one) {
    if (one.kind == endless_kernel || one.kind == endless_work) return 0;
    Time last = one.arrival;
    for (const Meeting& meeting : one.comm.empty() ? std::vector<Meeting>() : meetings_of(rank, one)) {
      const std::vector<Time>& arrivals = arrivals_[meeting];
      if (arrivals.size() < (one.messages.empty() ? job_.comms_.at(one.comm).size() : 2)) return 0;
      last = std::max(last, std::ranges::max(arrivals));
    }
    return last + millisecond;
  }

  bool advance(Rank rank) {
    std::vector<Instruction>& program = programs_[rank];
    bool has_moved = false;
    std::size_t& first = first_unfinished_[rank];
    while (first < program.size() && program[first].end != 0) ++first;
    for (std::size_t at = first; at < program.size(); ++at) {
      Instruction& one = program[at];
      if (one.launch == 0) {
        const Time before = at == 0                       ? card_job_start
                            : is_on_host(program[at - 1]) ? program[at - 1].end
                                                          : program[at - 1].launch;
        if (before == 0) break;
        one.launch = before + launch_time;
      }
      if (one.arrival == 0 && (one.arrival = start_of(one, std::span(program).first(at))) != 0) {
        for (const Meeting& meeting : meetings_of(rank, one)) arrivals_[meeting].push_back(one.arrival);
        has_moved = true;
      }
      if (one.arrival != 0 && one.end == 0) has_moved |= (one.end = end_of(rank, one)) != 0;
    }
    return has_moved;
  }

  const CardJob& job_;
  Programs programs_;
  std::vector<std::size_t> first_unfinished_;
  std::map<Meeting, std::vector<Time>> arrivals_;
};

CardJob::CardJob(std::uint32_t size) : programs_(size), before_compute_(size) {
  std::vector<Rank>& world = comms_["world"] = std::vector<Rank>(size);
  std::iota(world.begin(), world.end(), 0);
}

void CardJob::kernel(Rank rank) {
  programs_[rank].push_back({.after = std::exchange(before_compute_[rank], {programs_[rank].size()})});
}

void CardJob::stall_card(Rank rank) {
  kernel(rank);
  programs_[rank].back().kind = Instruction::Kind::endless_kernel;
}

void CardJob::stall_host(Rank rank) { programs_[rank].push_back({Instruction::Kind::endless_work}); }
void CardJob::synchronize(Rank rank) { programs_[rank].push_back({Instruction::Kind::synchronize}); }
void CardJob::create(Rank rank, const std::string& comm) {
  programs_[rank].push_back({.kind = Instruction::Kind::create, .comm = comm, .number = 1});
}

void CardJob::all_reduce(Rank rank, const std::string& comm, bool overlaps) {
  add_op(rank, {.comm = comm, .number = ++counts_[{rank, comm, OpKind::all_reduce, no_rank}]}, overlaps);
}

void CardJob::batch(Rank rank, const std::vector<Message>& messages, const std::string& comm, bool overlaps) {
  Instruction op{.comm = comm, .messages = messages};
  for (const Message& message : messages)
    op.pair_numbers.push_back(++counts_[{rank, comm, message.kind, message.peer}]);
  add_op(rank, std::move(op), overlaps);
}

void CardJob::add_op(Rank rank, Instruction op, bool overlaps) {
  const std::size_t index = programs_[rank].size();
  op.kind = Instruction::Kind::op;
  op.after = before_compute_[rank];
  const auto [last, is_first] = last_op_.try_emplace({rank, op.comm}, index);
  if (!is_first) op.after.push_back(std::exchange(last->second, index));
  if (!overlaps) before_compute_[rank] = {index};
  programs_[rank].push_back(std::move(op));
}

collectives::UnmatchedRank CardJob::record_rank(Rank rank, const std::vector<Instruction>& program,
                                                std::uint64_t follow_every, Time until) const {
  using namespace collectives;
  UnmatchedRank unmatched{
      .record = {.rank = rank, .host = "host", .life = {.started = card_job_start, .last_sign = until}}};
  ShapeTable shapes;
  Track& thread = unmatched.record.tracks.emplace_back();
  const auto seen = [&](Time time) { return time <= until ? time : 0; };
  for (const Instruction& one : program) {
    if (seen(one.launch) == 0) break;
    if (one.kind == Instruction::Kind::synchronize) {
      thread.spans.push_back({.begin = one.launch, .end = seen(one.end), .kind = SpanKind::card_wait});
    }
    if (one.comm.empty()) continue;
    const std::vector<Rank>& members = comms_.at(one.comm);
    const auto comm =
        static_cast<CommIndex>(std::ranges::find(unmatched.comms, one.comm, &CommView::name) - unmatched.comms.begin());
    if (comm == unmatched.comms.size()) {
      unmatched.comms.push_back({one.comm, static_cast<std::uint32_t>(members.size())});
      if (one.kind != Instruction::Kind::create) unmatched.comms.back().members = members;
      unmatched.record.memberships.push_back({comm, place_among(members, rank)});
    }
    Membership& member = unmatched.record.memberships[comm];
    Call call{.begin = one.launch, .end = seen(one.end), .number = one.number};
    call.state = call.end != 0 ? CallState::completed : CallState::open;
    Shape shape{.kind = OpKind::comm_init, .blocking = true};
    if (one.kind == Instruction::Kind::op) {
      shape = {.count = 256, .bytes = 1024, .stream = comm + 1, .kind = OpKind::all_reduce};
      call.arrival = seen(one.arrival);
      call.is_queued = call.arrival == 0;
      call.taken_at = TakenAt::card;
      if (follow_every == 0 || one.number % follow_every != 0) {
        call = {
            .begin = one.launch, .number = one.number, .state = CallState::launch_only, .taken_at = TakenAt::launch};
      }
    }
    if (one.messages.empty()) {
      call.shape = shapes.intern(shape);
      member.collectives.push_back(call);
      member.progress.collectives = call.number;
    }
    for (std::size_t at = 0; at < one.messages.size(); ++at) {
      shape.kind = one.messages[at].kind;
      shape.peer = place_among(members, one.messages[at].peer);
      call.shape = shapes.intern(shape);
      call.number = ++member.progress.point_to_point;
      call.pair_number = one.pair_numbers[at];
      member.point_to_point.push_back(call);
    }
  }
  unmatched.record.shapes = shapes.shapes();
  unmatched.record.period = {card_job_start, until};
  return unmatched;
}

collectives::Job CardJob::record(const Recording& recording) const {
  const Programs programs = Simulation(*this).run();
  Time last = card_job_start;
  for (const std::vector<Instruction>& program : programs) {
    for (const Instruction& one : program) last = std::max({last, one.launch, one.arrival, one.end});
  }
  std::vector<collectives::UnmatchedRank> ranks;
  for (Rank rank = 0; rank < programs.size(); ++rank) {
    const auto kept = recording.kept.find(rank);
    if (kept == recording.kept.end()) {
      ranks.push_back(record_rank(rank, programs[rank], recording.follow_every, last + 60 * second));
    } else if (kept->second > 0) {
      const Time until = card_job_start + static_cast<Time>(kept->second * static_cast<double>(last - card_job_start));
      collectives::RankRecord& record =
          ranks.emplace_back(record_rank(rank, programs[rank], recording.follow_every, until)).record;
      record.damaged = true;
      record.gaps.push_back({{until, collectives::end_of_time}, collectives::Gap::Cause::missing_data});
    }
  }
  return assemble_job(std::move(ranks), static_cast<std::uint32_t>(programs.size()));
}

}  // namespace hccl_diag::test
