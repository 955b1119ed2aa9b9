#include <catch2/catch.hpp>

#include "formats/capture/attempts.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;

struct WorkerComm {
  std::string name;
  Rank rank;
  std::uint32_t size;
};

struct Worker {
  Rank claim;
  std::vector<WorkerComm> comms;
  std::string host = "a";
  std::uint32_t card = 0;
  Time from = 0;
  Time to = 50;
  std::string run;
  std::string recording;
  std::uint32_t world_size = 0;  ///< If set, the claim is the launcher's.
};

/// For each worker: its attempt, its job and its rank.
using Identities = std::vector<std::array<std::uint32_t, 3>>;

Identities identities_of(const std::vector<Worker>& workers) {
  std::vector<RecordedProcess> processes;
  processes.reserve(workers.size());
  for (const Worker& one : workers) {
    processes.push_back({.info = {.pid = static_cast<std::uint32_t>(processes.size()),
                                  .host = one.host,
                                  .rank = one.world_size != 0 ? one.claim : no_rank,
                                  .world_size = one.world_size,
                                  .run = one.run,
                                  .recording = one.recording},
                         .ranks = {one.claim},
                         .period = {(1 + one.from) * second, (1 + one.to) * second}});
  }
  const auto read_comms = [&](const RecordedProcess& process) {
    const Worker& one = workers[process.info.pid];
    std::vector<CommInfo> comms;
    comms.reserve(one.comms.size());
    for (const WorkerComm& comm : one.comms) {
      comms.push_back(
          {.name = comm.name, .rank = comm.rank, .size = comm.size, .global_rank = one.claim, .device = one.card});
    }
    return comms;
  };
  Identities identities(workers.size());
  for (const AttemptMembers& each : split_into_attempts(processes, read_comms)) {
    for (const std::size_t at : each.processes) {
      identities[at] = {each.attempt.number, each.attempt.job, each.rank_of(at, workers[at].claim)};
    }
  }
  return identities;
}

TEST_CASE("identity: the default group numbers workers, before another communicator that holds them all") {
  CHECK(identities_of({{0, {{"all", 0, 2}, {"group_name_0", 1, 2}}}, {0, {{"all", 1, 2}, {"group_name_0", 0, 2}}}}) ==
        Identities{{1, 1, 1}, {1, 1, 0}});
}

TEST_CASE("identity: a worker that never came to the large communicator gets its free rank") {
  CHECK(identities_of({{0, {{"p", 0, 2}, {"all", 3, 4}}},
                       {1, {{"p", 1, 2}}},
                       {0, {{"q", 0, 2}, {"all", 0, 4}}},
                       {1, {{"q", 1, 2}, {"all", 1, 4}}}}) == Identities{{1, 1, 3}, {1, 1, 2}, {1, 1, 0}, {1, 1, 1}});
}

TEST_CASE("identity: a chain of pairs is one job, numbered by host and card") {
  CHECK(identities_of({{0, {{"p", 0, 2}}, "node10", 0},
                       {1, {{"p", 1, 2}, {"q", 0, 2}}, "node9", 5},
                       {1, {{"q", 1, 2}}, "node9", 4}}) == Identities{{1, 1, 2}, {1, 1, 1}, {1, 1, 0}});
}

TEST_CASE("identity: two default groups that a larger communicator joins do not number it") {
  CHECK(identities_of({{0, {{"group_name_0", 0, 2}, {"ep", 2, 4}}},
                       {1, {{"group_name_0", 1, 2}, {"ep", 3, 4}}},
                       {0, {{"group_name_0", 0, 2}, {"ep", 0, 4}}},
                       {1, {{"group_name_0", 1, 2}, {"ep", 1, 4}}}}) ==
        Identities{{1, 1, 2}, {1, 1, 3}, {1, 1, 0}, {1, 1, 1}});
}

TEST_CASE("identity: jobs that run together under the same names stay apart, by their recordings") {
  const auto worker = [](Rank rank, Time from, const char* recording) {
    return Worker{rank, {{"group_name_0", rank, 2}}, "a", 0, from, 50, "", recording, 2};
  };
  CHECK(identities_of({worker(0, 0, "x"), worker(0, 1, "y"), worker(1, 2, "x"), worker(1, 3, "y")}) ==
        Identities{{1, 1, 0}, {2, 2, 0}, {1, 1, 1}, {2, 2, 1}});
}

TEST_CASE("identity: workers that inherit one rank can still be restarted") {
  const auto worker = [](Rank rank, Time from) { return Worker{0, {{"w", rank, 3}}, "a", rank, from, from + 10}; };
  CHECK(identities_of({worker(0, 0), worker(1, 0), worker(2, 20), worker(1, 21), worker(0, 21)}) ==
        Identities{{1, 1, 0}, {1, 1, 1}, {2, 1, 2}, {2, 1, 1}, {2, 1, 0}});
}

TEST_CASE("identity: Slurm steps that share a communicator are one job, with or without ranks of their own") {
  for (const Rank second_claim : {0U, 1U}) {
    CHECK(identities_of({{0, {{"w", 0, 2}}, "a", 0, 0, 50, "slurm-7.0", "x", 2},
                         {second_claim, {{"w", 1, 2}}, "b", 0, 3, 53, "slurm-7.1", "y", 2}}) ==
          Identities{{1, 1, 0}, {1, 1, 1}});
  }
}

TEST_CASE("identity: a worker without a communicator joins the job that has room for it") {
  CHECK(identities_of({{0, {{"w", 0, 3}}}, {0, {}}, {0, {{"w", 2, 3}}}}) ==
        Identities{{1, 1, 0}, {1, 1, 1}, {1, 1, 2}});
}

}  // namespace
}  // namespace hccl_diag::test
