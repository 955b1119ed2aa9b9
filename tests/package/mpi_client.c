/* A user's MPI program, which knows nothing of hccl-diag. */
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int step = 0; step < 10; ++step) MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
