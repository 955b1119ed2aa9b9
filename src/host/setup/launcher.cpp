#include "host/setup/launcher.hpp"

#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>

#include "support/hash.hpp"
#include "support/text.hpp"

namespace hccl_diag::api {
namespace {

constexpr std::size_t longest_text = 256;

std::string run_of(const Environment& environment) {
  const auto value = [&](const char* name) { return environment.string(name); };
  if (std::string run = value("HCCL_DIAG_RUN"); !run.empty()) return run;
  // Without --rdzv-id, torchrun calls every run "none".
  if (std::string run = value("TORCHELASTIC_RUN_ID"); !run.empty() && run != "none") return run;
  // Open MPI's job id has 16 bits that vary. This key is random, and also guards the fabric, so only a hash is kept.
  if (const std::string key = value("OMPI_MCA_orte_precondition_transports"); !key.empty()) {
    return text("mpi-{:012x}", hash_bytes(key) >> 16);
  }
  if (std::string task = value("MINDX_TASK_ID"); !task.empty()) return task;
  if (const std::string job = value("SLURM_JOB_ID"); !job.empty()) {
    const std::string step = value("SLURM_STEP_ID");
    return text("slurm-{}{}{}", job, step.empty() ? "" : ".", step);
  }
  for (const char* name : {"PMIX_NAMESPACE", "PMI_JOBID"}) {
    if (const std::string job = value(name); !job.empty()) return "mpi-" + job;
  }
  return "";
}

std::optional<Rank> rank_of(const Environment& environment) {
  // Under msrun, any other variable is inherited. MindCluster's RANK numbers the pod, whose cards LOCAL_RANK lists;
  // torchrun overwrites both.
  if (environment.first_number({"MS_WORKER_NUM"}) || environment.string("LOCAL_RANK").find(',') != std::string::npos) {
    return environment.first_number({"RANK_ID"});
  }
  return environment.first_number({"RANK", "RANK_ID", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"});
}

std::uint64_t random_id(const Anchor& start) {
  std::uint64_t id = 0;
  if (::getrandom(&id, sizeof id, GRND_NONBLOCK) == sizeof id) return id;
  return hash_bytes(text("{} {} {}", start.wall_ns, start.steady_ns, ::getpid()));
}

}  // namespace

void read_launcher(const Environment& environment, ProcessInfo& process) {
  process.rank = rank_of(environment).value_or(no_rank);
  process.world_size = environment
                           .first_number({"MS_WORKER_NUM", "WORLD_SIZE", "RANK_SIZE", "OMPI_COMM_WORLD_SIZE",
                                          "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
                           .value_or(0);
  process.run = run_of(environment).substr(0, longest_text);
  const std::uint32_t restarts =
      environment.first_number({"TORCHELASTIC_RESTART_COUNT", "SLURM_RESTART_COUNT"}).value_or(0);
  process.attempt = static_cast<std::uint32_t>(environment.number("HCCL_DIAG_ATTEMPT", {0, UINT32_MAX}, restarts));
  process.recording = environment.string("HCCL_DIAG_RECORDING").substr(0, longest_text);
}

ProcessInfo describe_this_process(const Environment& environment, const Anchor& start) {
  utsname system{};
  ::uname(&system);
  ProcessInfo process{.id = random_id(start),
                      .pid = static_cast<std::uint32_t>(::getpid()),
                      .host = system.nodename,
                      .program = std::string(program_invocation_short_name).substr(0, longest_text),
                      .start = start};
  read_launcher(environment, process);
  return process;
}

}  // namespace hccl_diag::api
