/* An MPI job whose work is sleep, for `./run bench truth`. It prints how long its steps took.
 *
 *   --model data            Each step is some work and an AllReduce.
 *           pipeline        A stage on each rank. All microbatches go forward and then backward.
 *           heavy-pipeline  The same, and the last stage has twice the work.
 *   --fault none
 *           fixed           Rank 1 takes 1.6 times as long.
 *           pauses          Rank 1 pauses for 80 ms in every fifth step.
 *           moving          In each step, another rank takes three times as long.
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { steps = 40, microbatches = 6, message_size = 1 << 14 };

static void sleep_ms(double milliseconds) {
  const struct timespec length = {.tv_nsec = (long)(milliseconds * 1e6)};
  nanosleep(&length, NULL);
}

/* One pass of all microbatches through this stage. */
static void pass(int from, int to, int size, double milliseconds) {
  static float data[message_size];
  for (int microbatch = 0; microbatch < microbatches; ++microbatch) {
    if (from >= 0 && from < size) MPI_Recv(data, message_size, MPI_FLOAT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    sleep_ms(milliseconds);
    if (to >= 0 && to < size) MPI_Send(data, message_size, MPI_FLOAT, to, 0, MPI_COMM_WORLD);
  }
}

int main(int argc, char** argv) {
  if (argc != 5 || strcmp(argv[1], "--model") != 0 || strcmp(argv[3], "--fault") != 0) {
    fprintf(stderr, "Usage: %s --model MODEL --fault FAULT\n", argv[0]);
    return 2;
  }
  const char* model = argv[2];
  const char* fault = argv[4];
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    double factor = strcmp(model, "heavy-pipeline") == 0 && rank == size - 1 ? 2 : 1;
    if (strcmp(fault, "fixed") == 0 && rank == 1) factor *= 1.6;
    if (strcmp(fault, "moving") == 0 && rank == step * 7 / 3 % size) factor *= 3;
    if (strcmp(fault, "pauses") == 0 && rank == 1 && step % 5 == 2) sleep_ms(80);
    if (strcmp(model, "data") == 0) {
      sleep_ms(20 * factor);
    } else {
      pass(rank - 1, rank + 1, size, 3 * factor);
      pass(rank + 1, rank - 1, size, 6 * factor);
    }
    float sum = 0;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("elapsed_ms %.1f\n", (MPI_Wtime() - start) * 1e3);
  MPI_Finalize();
  return 0;
}
