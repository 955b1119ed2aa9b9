#include "bench/jobs/simulation.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "bench/jobs/dice.hpp"

namespace hccl_diag::generator {
namespace {

constexpr double bytes_per_ns_within_host = 100;
constexpr double bytes_per_ns_between_hosts = 25;
constexpr double latency_ns = 15'000;
constexpr double longest_wake_up_ns = 8'000;
/// Where hosts run ahead of their devices, launching a piece of work takes this share of doing it.
constexpr double launch_share = 0.9;
/// Even a healthy rank is interrupted now and then.
constexpr std::uint32_t calls_per_hiccup = 2000;
constexpr double longest_hiccup_ns = 1'500'000;

class Simulator {
 public:
  explicit Simulator(const JobPlan& plan)
      : job_{.plan = plan, .groups = Groups(plan)}, runners_(plan.ranks()), entered_(job_.groups.all.size()) {
    for (std::uint32_t stage = 0; stage < plan.pipeline; ++stage) job_.programs.push_back(step_program(plan, stage));
    job_.ranks.resize(plan.ranks());
    for (Rank rank = 0; rank < plan.ranks(); ++rank) {
      job_.ranks[rank].calls.reserve(program_of(rank).size() * plan.steps);
      runnable_.push_back(rank);
    }
  }

  Simulation run() && {
    while (!runnable_.empty()) {
      const Rank rank = runnable_.back();
      runnable_.pop_back();
      advance(rank);
    }
    if (plan().launch_only) launch_past_hang();
    for (const SimulatedRank& rank : job_.ranks) {
      job_.duration = std::max(job_.duration, rank.last_activity);
      job_.hung |= !rank.finished;
    }
    return std::move(job_);
  }

 private:
  struct Runner {
    std::uint32_t step = 0;
    std::uint32_t next = 0;  ///< The instruction.
    Time host = 0;
    Time device = 0;
    std::optional<SimulatedCall> inside;
    std::size_t call = 0;  ///< The place of `inside` in the rank's calls.
  };

  const JobPlan& plan() const { return job_.plan; }
  const std::vector<Instruction>& program_of(Rank rank) const { return job_.programs[plan().stage_of(rank)]; }
  const Instruction& current(Rank rank) const { return program_of(rank)[runners_[rank].inside->instruction]; }

  Time work_before(Rank rank, const Runner& runner) const {
    Dice dice(Dice::work, {plan().seed, rank, runner.step, runner.next});
    double work = program_of(rank)[runner.next].work * dice.around_one(plan().noise);
    if (plan().noise > 0 && dice.below(calls_per_hiccup) == 0) work += dice.between(0, longest_hiccup_ns);
    for (const Fault& fault : plan().faults) {
      if (fault.rank != rank || runner.step < fault.step) continue;
      if (fault.kind == FaultKind::straggler) work *= fault.factor;
      const std::uint64_t call = runner.step * program_of(rank).size() + runner.next;
      if (fault.kind == FaultKind::stutter && call % 10 == 3) work += fault.factor * layer_forward_ns;
    }
    return static_cast<Time>(work);
  }

  std::optional<FaultKind> hang_at(Rank rank, const Runner& runner) const {
    const std::vector<Instruction>& program = program_of(rank);
    for (const Fault& fault : plan().faults) {
      if (!causes_hang(fault.kind) || fault.rank != rank || fault.step != runner.step) continue;
      std::size_t place = fault.position % program.size();
      while (is_point_to_point(program[place].kind)) ++place;  // A step ends with a collective.
      if (place == runner.next) return fault.kind;
    }
    return std::nullopt;
  }

  /// Lets the host make its next call. Empty at the end of a step or of the process.
  std::optional<SimulatedCall> launch(Rank rank) {
    Runner& runner = runners_[rank];
    SimulatedRank& result = job_.ranks[rank];
    for (; runner.next < program_of(rank).size() && !result.stopped_by; ++runner.next) {
      const Time work = work_before(rank, runner);
      runner.host += plan().launch_only ? static_cast<Time>(work * launch_share) : work;
      runner.device = std::max(runner.device + work, runner.host);
      result.last_activity = std::max(result.last_activity, runner.host);
      const std::optional<FaultKind> fault = hang_at(rank, runner);
      if (fault == FaultKind::skipped) continue;
      if (fault && fault != FaultKind::other_count) {
        result.stopped_by = fault;
        break;
      }
      return SimulatedCall{runner.host, 0, runner.next++, runner.step, fault.has_value()};
    }
    return std::nullopt;
  }

  void advance(Rank rank) {
    Runner& runner = runners_[rank];
    SimulatedRank& result = job_.ranks[rank];
    while (runner.step < plan().steps) {
      if (runner.next == 0) result.step_begins.push_back(runner.host);
      runner.inside = launch(rank);
      if (runner.inside) {
        runner.call = result.calls.size();
        result.calls.push_back(*runner.inside);
        return enter(rank);
      }
      if (result.stopped_by) return;
      runner = {.step = runner.step + 1, .host = runner.device, .device = runner.device};
    }
    result.finished = true;
  }

  void enter(Rank rank) {
    const Instruction& call = current(rank);
    const Seat& seat = job_.groups.seat(rank, call.axis);
    const std::vector<Rank>& members = job_.groups.all[seat.group].members;
    if (!is_point_to_point(call.kind)) {
      if (++entered_[seat.group] == members.size()) meet(seat.group, members);
      return;
    }
    const Rank peer = members[call.peer];
    if (!runners_[peer].inside || current(peer).peer != seat.rank || current(peer).kind == call.kind) return;
    const auto [from, to] = call.kind == OpKind::send ? std::pair(rank, peer) : std::pair(peer, rank);
    const std::uint64_t bytes = call.count * size_of(element_type);
    complete(std::array{from, to}, link_time(plan(), from, to, bytes, runners_[from].step));
  }

  void meet(std::uint32_t group, const std::vector<Rank>& members) {
    const auto arguments = [&](Rank rank) {
      return std::pair(current(rank).kind, current(rank).count << runners_[rank].inside->doubled);
    };
    const std::uint64_t bytes = ring_bytes(current(members[0]), members.size());
    double slowest = 0;
    for (std::size_t place = 0; place < members.size(); ++place) {
      const Rank rank = members[place];
      if (arguments(rank) != arguments(members[0])) return;
      const Rank next = members[(place + 1) % members.size()];
      slowest = std::max(slowest, link_time(plan(), rank, next, bytes, runners_[rank].step));
    }
    entered_[group] = 0;
    complete(members, slowest);
  }

  void complete(std::span<const Rank> ranks, double transfer_ns) {
    Time start = 0;
    for (const Rank rank : ranks) start = std::max(start, runners_[rank].device);
    Dice dice(Dice::transfer, {plan().seed, ranks[0], runners_[ranks[0]].call});
    const Time done = start + static_cast<Time>(transfer_ns * dice.around_one(plan().noise));
    for (const Rank rank : ranks) {
      Runner& runner = runners_[rank];
      runner.device = done + static_cast<Time>(dice.between(0, longest_wake_up_ns));
      if (!plan().launch_only) runner.host = runner.device;
      job_.ranks[rank].calls[runner.call].end = job_.ranks[rank].last_activity = runner.device;
      runner.inside.reset();
      runnable_.push_back(rank);
    }
  }

  /// A host that runs ahead goes on launching, to the end of the step in which its device hangs.
  void launch_past_hang() {
    for (Rank rank = 0; rank < plan().ranks(); ++rank) {
      if (!runners_[rank].inside) continue;
      while (const std::optional<SimulatedCall> call = launch(rank)) job_.ranks[rank].calls.push_back(*call);
    }
  }

  Simulation job_;
  std::vector<Runner> runners_;
  std::vector<std::size_t> entered_;  ///< By group: how many ranks are inside its next collective.
  std::vector<Rank> runnable_;
};

}  // namespace

Simulation simulate(const JobPlan& plan) {
  check(plan);
  return Simulator(plan).run();
}

double link_time(const JobPlan& plan, Rank from, Rank to, std::uint64_t bytes, std::uint32_t step) {
  double rate = plan.host_of(from) == plan.host_of(to) ? bytes_per_ns_within_host : bytes_per_ns_between_hosts;
  for (const Fault& fault : plan.faults) {
    const bool hit = fault.kind == FaultKind::slow_link && fault.rank == from && fault.peer == to;
    if (hit && step >= fault.step) rate /= fault.factor;
  }
  return latency_ns + bytes / rate;
}

std::uint64_t ring_bytes(const Instruction& instruction, std::size_t size) {
  const std::uint64_t passed_on = instruction.count * size_of(element_type) * (size - 1);
  return instruction.kind == OpKind::all_reduce ? 2 * passed_on / size : passed_on;
}

}  // namespace hccl_diag::generator
