#include "host/setup/launcher.hpp"

#include <catch2/catch.hpp>

#include "tests/support/fake_environment.hpp"

using namespace hccl_diag;

namespace {

auto launched_with(const test::FakeEnvironment& environment) {
  ProcessInfo process;
  api::read_launcher(environment, process);
  return std::tuple(process.rank, process.world_size, process.run, process.attempt);
}

}  // namespace

TEST_CASE("rank, run and attempt come from the innermost launcher") {
  CHECK(launched_with({}) == std::tuple(no_rank, 0U, "", 0U));
  CHECK(launched_with({{"SLURM_JOB_ID", "81"},
                       {"SLURM_STEP_ID", "2"},
                       {"SLURM_PROCID", "5"},
                       {"SLURM_STEP_NUM_TASKS", "8"},
                       {"SLURM_RESTART_COUNT", "1"}}) == std::tuple(5U, 8U, "slurm-81.2", 1U));
  CHECK(launched_with({{"SLURM_JOB_ID", "81"},
                       {"SLURM_PROCID", "5"},
                       {"RANK", "43"},
                       {"WORLD_SIZE", "64"},
                       {"TORCHELASTIC_RUN_ID", "gpt"},
                       {"TORCHELASTIC_RESTART_COUNT", "3"}}) == std::tuple(43U, 64U, "gpt", 3U));
  CHECK(launched_with({{"PMIX_NAMESPACE", "77"}, {"OMPI_COMM_WORLD_RANK", "1"}, {"OMPI_COMM_WORLD_SIZE", "4"}}) ==
        std::tuple(1U, 4U, "mpi-77", 0U));
  CHECK(launched_with({{"TORCHELASTIC_RUN_ID", "none"}}) == std::tuple(no_rank, 0U, "", 0U));
  CHECK(launched_with({{"SLURM_JOB_ID", "81"}, {"HCCL_DIAG_RUN", "mine"}, {"HCCL_DIAG_ATTEMPT", "4"}}) ==
        std::tuple(no_rank, 0U, "mine", 4U));
}

TEST_CASE("a rank that a worker has only inherited from MindCluster or from above msrun is not taken") {
  CHECK(launched_with({{"RANK", "1"}, {"WORLD_SIZE", "16"}, {"LOCAL_RANK", "0,1,2"}, {"MINDX_TASK_ID", "job"}}) ==
        std::tuple(no_rank, 16U, "job", 0U));
  CHECK(launched_with({{"RANK", "9"}, {"WORLD_SIZE", "16"}, {"LOCAL_RANK", "1"}, {"MINDX_TASK_ID", "job"}}) ==
        std::tuple(9U, 16U, "job", 0U));
  CHECK(launched_with({{"MS_WORKER_NUM", "8"}, {"RANK_ID", "5"}, {"RANK", "0"}}) == std::tuple(5U, 8U, "", 0U));
  CHECK(launched_with({{"MS_WORKER_NUM", "8"}, {"SLURM_PROCID", "1"}}) == std::tuple(no_rank, 8U, "", 0U));
}
