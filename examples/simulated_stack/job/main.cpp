// Starts a copy of itself for each rank, as a launcher does, and prints how long the job took.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "job/rank.hpp"

namespace simulated {
namespace {

using Variables = std::map<std::string, std::string>;

/// Launchers that know of hosts put two ranks on each.
Variables launcher_variables(const Options& options, int rank) {
  const std::string own = std::to_string(rank);
  const std::string size = std::to_string(options.ranks);
  const std::string host = std::to_string(rank / 2);
  const std::string job = std::to_string(getppid());
  const auto slurm = [&](const std::string& step) {
    return Variables{{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "1"}, {"SLURM_JOB_ID", job}, {"SLURM_STEP_ID", step}};
  };
  const std::map<std::string, Variables> launchers = {
      {"torchrun", {{"RANK", own}, {"WORLD_SIZE", size}, {"LOCAL_RANK", own}}},
      {"none", {}},
      {"slurm-task", slurm("0")},
      {"slurm-steps", slurm(host)},
      {"mindcluster", {{"RANK", host}, {"WORLD_SIZE", size}, {"LOCAL_RANK", "0,1"}, {"MINDX_TASK_ID", "task-" + job}}},
      {"msrun", {{"MS_WORKER_NUM", size}, {"RANK_ID", own}, {"MS_NODE_ID", own}}},
      {"msrun-hosts", {{"MS_WORKER_NUM", size}}},
  };
  return launchers.at(options.launcher);
}

[[noreturn]] void become_rank(const Options& options, int rank, int cluster_file, int results, char** arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  const std::string folder = program.parent_path();
  const char* const inherited = std::getenv("LD_LIBRARY_PATH");
  Variables variables = launcher_variables(options, rank);
  variables["SIMULATED_JOB_RANK"] = std::to_string(rank);
  variables["SIMULATED_JOB_RESULTS"] = std::to_string(results);
  variables["SIMULATED_STACK_FILE"] = "/proc/self/fd/" + std::to_string(cluster_file);
  // The stand-ins come first, also on a host that has the real libraries.
  variables["LD_LIBRARY_PATH"] =
      folder + '/' + options.runtime + ':' + folder + (inherited != nullptr ? ':' + std::string(inherited) : "");
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  execv(program.c_str(), arguments);
  std::perror(program.c_str());
  _exit(1);
}

int run_job(const Options& options, char** arguments) {
  std::printf("A simulated job of %d ranks: no Ascend card is used.\n", options.ranks);
  std::fflush(stdout);
  const int cluster_file = memfd_create("simulated-stack", 0);
  int results[2];
  if (cluster_file < 0 || pipe(results) != 0) return std::perror("simulated-job"), 1;
  for (int rank = 0; rank < options.ranks; ++rank) {
    const pid_t child = fork();
    if (child < 0) return std::perror("simulated-job"), 1;
    if (child == 0) become_rank(options, rank, cluster_file, results[1], arguments);
  }
  close(results[1]);
  alarm(options.timeout);

  bool all_ended_well = true;
  for (int status = 0; wait(&status) > 0;) all_ended_well = all_ended_well && status == 0;
  if (!all_ended_well) return std::fputs("simulated-job: a rank failed\n", stderr), 1;
  TrainingTime job;
  for (TrainingTime rank; read(results[0], &rank, sizeof rank) == sizeof rank;) {
    job = {job.begin == 0 ? rank.begin : std::min(job.begin, rank.begin), std::max(job.end, rank.end)};
  }
  std::printf("%d steps took %.1f ms.\n", options.steps, static_cast<double>(job.end - job.begin) / 1e6);
  return 0;
}

}  // namespace
}  // namespace simulated

int main(int count, char** arguments) {
  const auto options = simulated::Options::parse({arguments + 1, arguments + count});
  const char* const rank = std::getenv("SIMULATED_JOB_RANK");
  const char* const results = std::getenv("SIMULATED_JOB_RESULTS");
  if (rank == nullptr || results == nullptr) return simulated::run_job(options, arguments);
  const simulated::TrainingTime time = simulated::run_rank(options, std::atoi(rank));
  return write(std::atoi(results), &time, sizeof time) == sizeof time ? 0 : 1;
}
