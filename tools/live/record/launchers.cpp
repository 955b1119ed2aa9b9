#include "live/record/launchers.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace hccl_diag::record {
namespace {

/// Ignores the directory, and an ending such as that of "mpirun.openmpi".
bool is_one_of(std::string_view program, std::initializer_list<std::string_view> names) {
  program.remove_prefix(program.rfind('/') + 1);
  return std::ranges::count(names, program.substr(0, program.find('.'))) != 0;
}

bool is_mpi_launcher(std::string_view program) {
  return is_one_of(program, {"mpirun", "mpiexec", "orterun", "prterun", "srun", "jsrun", "aprun"});
}

bool runs_its_arguments(std::string_view program) {
  return is_one_of(program, {"env", "timeout", "time", "nice", "ionice", "nohup", "setsid", "stdbuf", "taskset",
                             "numactl", "chrt", "prlimit", "unshare"});
}

}  // namespace

bool runs_mpi_launcher(std::span<const std::string> command) {
  if (command.empty()) return false;
  return std::ranges::any_of(runs_its_arguments(command.front()) ? command : command.first(1), is_mpi_launcher);
}

std::string mpi_rank(const JobEnvironment& environment) {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (std::string rank = environment.get(name); !rank.empty()) return rank;
  }
  return {};
}

}  // namespace hccl_diag::record
