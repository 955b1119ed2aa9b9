// Usage: two_phases SOLVE_MS CHECK_MS
// In each of five steps, rank 1 comes this many milliseconds late to each of two collectives.

#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static void dawdle(int rank, const char* milliseconds) {
  if (rank == 1) usleep(1000 * atoi(milliseconds));
}

static inline __attribute__((always_inline)) void check(int* converged) {
  MPI_Allreduce(MPI_IN_PLACE, converged, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  double field[100] = {0};
  int converged = 0;
  for (int step = 0; step < 5; ++step) {
    dawdle(rank, argv[1]);
    MPI_Allreduce(MPI_IN_PLACE, field, 100, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    dawdle(rank, argv[2]);
    check(&converged);
  }
  MPI_Finalize();
  return 0;
}
