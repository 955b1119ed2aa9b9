#include <catch2/catch.hpp>

#include "analysis/slow/slow_output.hpp"
#include "tests/tools/support/jobs.hpp"
#include "tests/tools/support/thread_team.hpp"

namespace hccl_diag::collectives {
namespace {

/// The job as one process of a team has it. Ranks are dealt out in turn, so that every op spans processes.
Job part_of(const Job& whole, const Team& team) {
  std::vector<LoneRank> ranks;
  for (std::size_t place = team.index(); place < whole.ranks.size(); place += team.size()) {
    LoneRank& rank = ranks.emplace_back(LoneRank{whole.ranks[place]});
    for (const Communicator& comm : whole.communicators) rank.comms.push_back({comm.name, comm.size(), comm.members});
  }
  return assemble_job(std::move(ranks), whole.world_size, {}, team);
}

void check_that_a_team_agrees(const Job& whole) {
  const auto findings = [&](const Team& team) {
    const Job job = part_of(whole, team);
    StringSink out;
    write_slow_json(out, analyse_slowness(job), job);
    return out.take();
  };
  const std::string expected = findings(Team::alone());
  for (const std::string& found : hccl_diag::test::run_as_team(3, findings)) CHECK(found == expected);
}

}  // namespace

TEST_CASE("a team finds in a training job exactly what one process finds") {
  using generator::FaultKind;
  const bool launch_only = GENERATE(false, true);
  generator::JobPlan plan{.data = 3,
                          .ranks_per_host = 4,
                          .steps = 8,
                          .clock_offset_s = 12,
                          .clock_drift_ppm = 100,
                          .launch_only = launch_only,
                          .step_marks = launch_only};
  plan.faults = {generator::seeded_fault(plan, GENERATE(FaultKind::straggler, FaultKind::slow_link))};
  check_that_a_team_agrees(test::generated_job(plan));
}

TEST_CASE("a team splits calls that are waited for later as one process does") {
  test::ModelScript script(4);
  for (int round = 0; round < 40; ++round) {
    const double start = 10'000.0 * round;
    for (Rank rank = 0; rank < 4; ++rank) {
      const OpId op = script.call(rank, start + (rank == 2 ? 3000 : 10), start + 4000,
                                  {.bytes = 1 << 20, .kind = OpKind::all_reduce});
      script.wait(rank, op, start + (rank == 2 ? 3100 : 500), start + 4000);
    }
  }
  check_that_a_team_agrees(script.build());
}

TEST_CASE("a team finds the waits for a receiver that is away as one process does") {
  test::ModelScript script(4);
  for (int round = 0; round < 40; ++round) {
    const double start = 10'000.0 * round;
    for (Rank rank = 0; rank < 4; ++rank) {
      const OpId op = script.call(rank, start, start + 4000, {.peer = (rank + 3) % 4, .kind = OpKind::receive});
      script.call(rank, start + (rank == 2 ? 3000 : 10), start + 3100,
                  {.peer = (rank + 1) % 4, .kind = OpKind::send, .blocking = true});
      script.wait(rank, op, start + 3200, start + 4000);
    }
  }
  check_that_a_team_agrees(script.build());
}

}  // namespace hccl_diag::collectives
