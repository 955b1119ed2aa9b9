#include "tests/tools/support/jobs.hpp"

#include <numeric>

#include "bench/jobs/captures.hpp"

namespace hccl_diag::collectives::test {
namespace {

Time scripted_time(double microseconds) { return ModelScript::start + static_cast<std::int64_t>(microseconds * 1000); }

Rank position_in(const std::vector<Rank>& members, Rank rank) {
  return static_cast<Rank>(std::ranges::find(members, rank) - members.begin());
}

}  // namespace

ModelScript::ModelScript(std::uint32_t size) : ranks_(size), shapes_(size) {
  std::vector<Rank> all(size);
  std::iota(all.begin(), all.end(), 0);
  for (const Rank rank : all) ranks_[rank].record = {.rank = rank, .host = "host"};
  add_comm("world", all);
}

void ModelScript::add_comm(const std::string& name, const std::vector<Rank>& members) {
  for (const Rank member : members) {
    UnmatchedRank& rank = ranks_[member];
    rank.record.memberships.push_back({static_cast<CommIndex>(rank.comms.size()), position_in(members, member)});
    rank.comms.push_back({name, static_cast<std::uint32_t>(members.size()), members});
  }
}

Membership& ModelScript::member_of(Rank rank, const std::string& comm) {
  const std::vector<CommView>& comms = ranks_[rank].comms;
  return ranks_[rank].record.memberships.at(std::ranges::find(comms, comm, &CommView::name) - comms.begin());
}

OpId ModelScript::call(Rank rank, double begin, double end, Shape shape, const std::string& comm) {
  Membership& member = member_of(rank, comm);
  const bool pairwise = is_point_to_point(shape.kind);
  if (shape.peer != no_rank) shape.peer = position_in(ranks_[rank].comms[member.comm].members, shape.peer);
  std::vector<Call>& calls = pairwise ? member.point_to_point : member.collectives;
  calls.push_back({.begin = scripted_time(begin),
                   .end = scripted_time(end),
                   .number = calls.size() + 1,
                   .shape = shapes_[rank].intern(shape),
                   .pair_number = pairwise ? ++pair_numbers_[{rank, comm, shape.kind, shape.peer}] : 0,
                   .state = CallState::completed});
  ranks_[rank].record.period.include({calls.back().begin, calls.back().end});
  return pairwise ? OpId::point_to_point(calls.size()) : OpId::collective(calls.size());
}

OpId ModelScript::all_reduce(Rank rank, double begin, double end, const std::string& comm) {
  return call(rank, begin, end, {.bytes = 1 << 20, .kind = OpKind::all_reduce, .blocking = true}, comm);
}

void ModelScript::wait(Rank rank, OpId op, double begin, double end) {
  member_of(rank, "world").waits.push_back({op, scripted_time(begin), scripted_time(end)});
}

Job ModelScript::build() const {
  std::vector<UnmatchedRank> ranks = ranks_;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) ranks[rank].record.shapes = shapes_[rank].shapes();
  return assemble_job(std::move(ranks));
}

Job generated_job(const generator::JobPlan& plan) {
  const generator::Simulation simulation = generator::simulate(plan);
  ModelScript script(plan.ranks());
  for (const generator::Group& group : simulation.groups.all) {
    if (group.name != "world" && group.members.size() > 1) script.add_comm(group.name, group.members);
  }
  for (Rank rank = 0; rank < plan.ranks(); ++rank) {
    const auto microseconds = [&](Time time) {
      return static_cast<std::int64_t>(generator::host_time(plan, rank, time) - generator::job_start_ns) / 1e3;
    };
    script.rank(rank).host = "node" + std::to_string(plan.host_of(rank));
    for (const generator::SimulatedCall& call : simulation.ranks[rank].calls) {
      const generator::Instruction& instruction = simulation.programs[plan.stage_of(rank)][call.instruction];
      const generator::Group& group = simulation.groups.of(rank, instruction.axis);
      const Shape shape{.count = instruction.count,
                        .bytes = instruction.count * size_of(generator::element_type),
                        .peer = instruction.peer == no_rank ? no_rank : group.members[instruction.peer],
                        .kind = instruction.kind,
                        .blocking = !plan.launch_only};
      script.call(rank, microseconds(call.begin), microseconds(plan.launch_only ? call.begin : call.end), shape,
                  group.name);
    }
    for (std::uint64_t step = 0; plan.step_marks && step < plan.steps; ++step) {
      script.rank(rank).steps.push_back({step, scripted_time(microseconds(simulation.ranks[rank].step_begins[step]))});
    }
    for (Membership& member : script.rank(rank).memberships) {
      for (std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
        for (Call& call : *calls) call.state = plan.launch_only ? CallState::launch_only : call.state;
      }
    }
  }
  return script.build();
}

Job on_crowded_hosts(Job job, double queued_share) {
  for (RankRecord& rank : job.ranks) {
    const auto queued = static_cast<Time>(queued_share * rank.period.length());
    rank.samples.threads = {{.time = rank.period.begin, .has_run_queue = true},
                            {.time = rank.period.end,
                             .cpu_ns = rank.period.length() - queued,
                             .run_queue_ns = queued,
                             .has_run_queue = true}};
  }
  return job;
}

double true_cost(generator::JobPlan plan) {
  const Time with_faults = generator::simulate(plan).duration;
  plan.faults.clear();
  return static_cast<double>(with_faults - generator::simulate(plan).duration);
}

}  // namespace hccl_diag::collectives::test
