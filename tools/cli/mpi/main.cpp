// hccl-diag-mpi: the analyses that a team of processes can share. They are the plain tool's own commands.
#include <mpi.h>

#include <cstdio>

#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/job_options.hpp"
#include "cli/mpi/mpi_team.hpp"
#include "io/console.hpp"
#include "io/error.hpp"

namespace hccl_diag::cli {
namespace {

/// Every process comes to the same results and the same complaints about the command line, so one speaks for all.
int run_as_member(int argc, char** argv) {
  team = mpi_team();
  int status = bad_input;
  std::string problem;
  try {
    if (!team.leads() && std::freopen("/dev/null", "w", stdout) == nullptr) fail_with_errno("/dev/null", "write");
    status =
        run_command_line({.name = "hccl-diag-mpi",
                          .purpose = "hccl-diag's analyses, shared among the processes that mpirun or srun starts.",
                          .commands = {summary_command, slow_command, report_command},
                          .launcher = "mpirun -np 16",
                          .quiet = !team.leads()},
                         argc, argv);
  } catch (const PartnerFailed&) {
    return bad_input;
  } catch (const std::exception& error) {
    problem = error.what();
  }
  const std::size_t first_failed = finish_team(!problem.empty());
  if (first_failed == team.index) print_warning(problem);
  return first_failed == team.size ? status : bad_input;
}

}  // namespace
}  // namespace hccl_diag::cli

int main(int argc, char** argv) {
  int thread_support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
  const int status = hccl_diag::cli::run_as_member(argc, argv);
  MPI_Finalize();
  return status;
}
