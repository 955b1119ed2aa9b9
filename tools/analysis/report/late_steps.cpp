#include "analysis/report/late_steps.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include "job/merge.hpp"

namespace hccl_diag::collectives {
namespace {

/// A member takes about 45 bytes of the page, and its call as much as two more.
constexpr std::size_t most_members_kept = 60'000;
constexpr std::size_t members_per_call = 2;
constexpr std::size_t most_calls_per_step = 4;
constexpr std::size_t most_calls_outside_steps = 20;
/// A straggler keeps this many steps for each that another rank keeps.
constexpr double straggler_weight = 64;

/// A `LateCall` that has not been copied out of the job, as most never are.
struct LateOp {
  double delay = 0;
  const MatchedOp* op = nullptr;
};

std::size_t member_count(const LateOp& call) { return call.op->member_count; }
std::size_t member_count(const LateCall& call) { return call.members.size(); }

template <class Call>
void add_late_call(LateStepOf<Call>& step, Call call) {
  const auto position = std::ranges::upper_bound(step.calls, call.delay, std::greater(), &Call::delay);
  step.calls.insert(position, std::move(call));
  if (step.calls.size() > (step.begin == 0 ? most_calls_outside_steps : most_calls_per_step)) step.calls.pop_back();
}

/// The ranks take turns to keep their worst remaining step, while there is room.
template <class Call>
void keep_worst_steps(std::vector<LateStepOf<Call>>& steps) {
  std::ranges::stable_sort(steps, {}, [](const LateStepOf<Call>& step) { return std::pair(step.rank, -step.delay); });
  std::vector<std::tuple<double, double, std::size_t>> turns;
  for (std::size_t index = 0, nth = 0; index < steps.size(); ++index) {
    nth = index > 0 && steps[index - 1].rank == steps[index].rank ? nth + 1 : 1;
    turns.emplace_back(static_cast<double>(nth) / (steps[index].is_straggler ? straggler_weight : 1),
                       -steps[index].delay, index);
  }
  std::ranges::sort(turns);
  std::size_t members = 0;
  for (const auto& [turn, delay, index] : turns) {
    if (members >= most_members_kept) steps[index].calls.clear();
    for (const Call& call : steps[index].calls) members += member_count(call) + members_per_call;
  }
  std::erase_if(steps, [](const LateStepOf<Call>& step) { return step.calls.empty(); });
}

class LateStepFinder {
 public:
  LateStepFinder(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits, const SlowEvidence& slow)
      : graph_(graph), job_(graph.job()), clocks_(clocks), splits_(splits), slow_(slow) {}

  LateSteps find() && {
    for (const MatchedOp& op : graph_.ops()) add_op(op);
    std::set<Rank> stragglers;
    for (const Straggler& straggler : slow_.stragglers) stragglers.insert(straggler.rank);

    LateSteps late;
    std::vector<LateStepOf<LateOp>> steps;
    for (auto& [key, step] : steps_) {
      step.is_straggler = stragglers.contains(step.rank);
      if (step.begin != 0) ++late.step_counts[step.rank];
      steps.push_back(std::move(step));
    }
    keep_worst_steps(steps);
    for (const LateStepOf<LateOp>& step : steps) {
      late.steps.push_back({step.rank, step.begin, step.is_straggler, step.delay, step.call_count});
      for (const LateOp& call : step.calls) late.steps.back().calls.push_back(copy_call(call, step.rank));
    }
    return late;
  }

 private:
  Time by_job_clock(const RankCall& call, Time time) const { return clocks_.to_job(job_.index_of(*call.rank), time); }

  Time step_at(Time time) const {
    const std::vector<StepTime>& steps = slow_.steps.times;
    const auto step = std::ranges::lower_bound(steps, time, {}, [](const StepTime& one) { return one.period.end; });
    return step != steps.end() && step->period.contains(time) ? step->period.begin : 0;
  }

  /// An op counts against the rank for which any member waited longest. A call that held nothing up, such as a mere
  /// launch, is taken to wait from its beginning.
  void add_op(const MatchedOp& op) {
    float delay = 0;
    std::size_t awaited = 0;
    for (std::size_t nth = 0; nth < op.member_count; ++nth) {
      const RankCall member = graph_.member(op, nth);
      const CallSplit& split = splits_.of(*member.rank, member);
      const float waited = split.wait + split.transfer > 0 ? split.wait : split.early;
      if (split.early <= 0 || waited <= delay) continue;
      delay = waited;
      awaited = split.awaited;
    }
    for (std::size_t nth = 0; delay > 0 && nth < op.member_count; ++nth) {
      const RankCall member = graph_.member(op, nth);
      if (job_.index_of(*member.rank) != awaited) continue;
      const std::pair key(member.rank->rank, step_at(by_job_clock(member, member.call->start())));
      LateStepOf<LateOp>& step = steps_.try_emplace(key, LateStepOf<LateOp>{key.first, key.second}).first->second;
      step.delay += delay;
      ++step.call_count;
      return add_late_call(step, {delay, &op});
    }
  }

  LateCall copy_call(const LateOp& late, Rank rank) const {
    LateCall copy{.delay = late.delay, .comm = job_.communicators[late.op->comm].name};
    for (std::size_t nth = 0; nth < late.op->member_count; ++nth) {
      const RankCall member = graph_.member(*late.op, nth);
      const Call& call = *member.call;
      const CallSplit& split = splits_.of(*member.rank, member);
      const Time arrival = by_job_clock(member, call.start());
      copy.members.push_back({member.rank->rank, by_job_clock(member, call.begin), arrival,
                              call.is_complete() ? arrival + call.duration() : 0, split.wait, split.transfer});
      if (member.rank->rank != rank) continue;
      copy.kind = member.shape().kind;
      copy.number = call.number;
      copy.bytes = member.shape().bytes;
      copy.site = member.rank->call_sites[call.call_site];
    }
    return copy;
  }

  const ExecutionGraph& graph_;
  const Job& job_;
  const Clocks& clocks_;
  const Splits& splits_;
  const SlowEvidence& slow_;
  std::map<std::pair<Rank, Time>, LateStepOf<LateOp>> steps_;
};

}  // namespace

void LateSteps::merge(LateSteps later) {
  for (const auto& [rank, count] : later.step_counts) step_counts[rank] += count;
  const auto key_of = [](const LateStep& step) { return std::pair(step.rank, step.begin); };
  merge_by_key(steps, std::move(later.steps), key_of, [](LateStep& sum, LateStep next) {
    sum.is_straggler = sum.is_straggler || next.is_straggler;
    sum.delay += next.delay;
    sum.call_count += next.call_count;
    for (LateCall& call : next.calls) add_late_call(sum, std::move(call));
  });
  keep_worst_steps(steps);
}

LateSteps find_late_steps(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits,
                          const SlowEvidence& slow) {
  return LateStepFinder(graph, clocks, splits, slow).find();
}

}  // namespace hccl_diag::collectives
