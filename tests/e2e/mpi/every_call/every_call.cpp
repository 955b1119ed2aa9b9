// Makes every kind of MPI call on four ranks, and aborts if a result is wrong. Each scenario has a copy of the world
// to itself, named world.dup1, world.dup2 and so on in the order of `main`.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

#define EXPECT(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(1)))

namespace {

int rank = 0;
int left = 0;
int right = 0;
int in[64];
int out[64];
const int counts[] = {1, 2, 3, 4};
const int places[] = {0, 8, 16, 24};

void collectives(MPI_Comm comm) {
  double value = rank;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, comm);
  EXPECT(value == 3);
  MPI_Bcast(out, 5, MPI_INT, 2, comm);
  MPI_Reduce(in, out, 3, MPI_INT, MPI_BXOR, 1, comm);
  // Arguments that MPI ignores on a rank are nonsense there.
  const bool root = rank == 0;
  MPI_Gather(root ? MPI_IN_PLACE : in, root ? -1 : 2, root ? MPI_DATATYPE_NULL : MPI_INT, out, root ? 2 : -1,
             root ? MPI_INT : MPI_DATATYPE_NULL, 0, comm);
  MPI_Gatherv(in, rank + 1, MPI_INT, out, root ? counts : nullptr, places, MPI_INT, 0, comm);
  MPI_Scatter(in, 2, MPI_INT, out, 2, MPI_INT, 3, comm);
  MPI_Scatterv(in, root ? counts : nullptr, places, MPI_INT, out, rank + 1, MPI_INT, 0, comm);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 6, MPI_INT, comm);
  MPI_Allgatherv(in, rank + 1, MPI_INT, out, counts, places, MPI_INT, comm);
  MPI_Alltoall(in, 7, MPI_INT, out, 7, MPI_INT, comm);
  const int own[] = {rank + 1, rank + 1, rank + 1, rank + 1};
  MPI_Alltoallv(in, counts, places, MPI_INT, out, own, places, MPI_INT, comm);
  const MPI_Datatype types[] = {MPI_SHORT, MPI_SHORT, MPI_SHORT, MPI_SHORT};
  MPI_Alltoallw(in, counts, places, types, out, own, places, types, comm);
  MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, comm);
  MPI_Reduce_scatter_block(in, out, 2, MPI_INT, MPI_SUM, comm);
  MPI_Scan(in, out, 1, MPI_INT, MPI_PROD, comm);
  MPI_Exscan(in, out, 1, MPI_INT, MPI_MIN, comm);
  MPI_Datatype triple = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(3, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  MPI_Bcast(out, 2, triple, 0, comm);
  MPI_Type_free(&triple);
  MPI_Barrier(comm);
}

void immediate_collectives(MPI_Comm comm) {
  MPI_Request requests[2];
  int sum = 0;
  MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm, &requests[0]);
  MPI_Ibarrier(comm, &requests[1]);
  for (int done = 0; done == 0;) MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  EXPECT(sum == 6);
}

void wildcards(MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
  MPI_Irecv(out, 64, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
  MPI_Ssend(in, 3, MPI_INT, right, 40 + rank, comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Send(in, 5, MPI_INT, right, 9, comm);
  MPI_Recv(out, 64, MPI_INT, MPI_ANY_SOURCE, 9, comm, &status);
  EXPECT(status.MPI_SOURCE == left && status.MPI_TAG == 9);
  MPI_Send(in, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
  MPI_Recv(out, 1, MPI_INT, MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE);
}

void send_and_receive(MPI_Comm comm) {
  int value = rank;
  MPI_Sendrecv(in, 2, MPI_INT, right, 1, out, 2, MPI_INT, left, 1, comm, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, right, 2, left, 2, comm, MPI_STATUS_IGNORE);
  EXPECT(value == left);
}

void persistent(MPI_Comm comm) {
  MPI_Request requests[2];
  MPI_Recv_init(out, 4, MPI_INT, left, 3, comm, &requests[0]);
  MPI_Send_init(in, 4, MPI_INT, right, 3, comm, &requests[1]);
  for (int round = 0; round < 3; ++round) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);  // Inactive: nothing happens.
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

void probes(MPI_Comm comm) {
  for (int tag = 1; tag <= 3; ++tag) MPI_Send(in, tag, MPI_INT, right, tag, comm);
  MPI_Probe(MPI_ANY_SOURCE, 1, comm, MPI_STATUS_IGNORE);
  MPI_Recv(out, 1, MPI_INT, left, 1, comm, MPI_STATUS_IGNORE);
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(left, 2, comm, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(out, 64, MPI_INT, &message, MPI_STATUS_IGNORE);
  for (int found = 0; found == 0;) MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &message, MPI_STATUS_IGNORE);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Imrecv(out, 64, MPI_INT, &message, &request);
  MPI_Comm_free(&comm);  // Legal: the request keeps it alive.
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// Drains 40 receives and 40 sends in each of the ways that MPI offers.
void many_requests(MPI_Comm comm) {
  constexpr int total = 80;
  for (int way = 0; way < 5; ++way) {
    MPI_Request requests[total];
    int indices[total];
    for (int tag = 0; tag < total / 2; ++tag) {
      MPI_Irecv(&out[tag], 1, MPI_INT, left, tag, comm, &requests[tag]);
      MPI_Isend(&in[tag], 1, MPI_INT, right, tag, comm, &requests[total / 2 + tag]);
    }
    for (int remaining = total, ended = 1; remaining > 0; remaining -= way == 4 ? ended * total : ended) {
      if (way == 0) MPI_Waitany(total, requests, indices, MPI_STATUS_IGNORE);
      if (way == 1) MPI_Waitsome(total, requests, &ended, indices, MPI_STATUSES_IGNORE);
      if (way == 2) MPI_Testany(total, requests, indices, &ended, MPI_STATUS_IGNORE);
      if (way == 3) MPI_Testsome(total, requests, &ended, indices, MPI_STATUSES_IGNORE);
      if (way == 4) MPI_Testall(total, requests, &ended, MPI_STATUSES_IGNORE);
    }
    EXPECT(out[39] == in[39]);
  }
}

void odd_endings(MPI_Comm comm) {
  MPI_Request requests[2];
  int index = 0;
  MPI_Irecv(out, 1, MPI_INT, left, 1, comm, &requests[0]);  // Nobody sends it.
  MPI_Irecv(out, 1, MPI_INT, left, 2, comm, &requests[1]);
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Issend(in, 1, MPI_INT, right, 2, comm, &send);
  MPI_Request_free(&send);
  MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  EXPECT(index == 1);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  EXPECT(MPI_Bcast(out, 1, MPI_DATATYPE_NULL, 99, comm) != MPI_SUCCESS);
}

void threads(MPI_Comm comm) {
  std::vector<std::jthread> pool(3);
  for (int tag = 0; tag < 3; ++tag) {
    pool[static_cast<std::size_t>(tag)] = std::jthread([=] {
      for (int round = 0; round < 100; ++round) {
        MPI_Request requests[2];
        int received = -1;
        MPI_Irecv(&received, 1, MPI_INT, left, tag, comm, &requests[0]);
        MPI_Issend(&round, 1, MPI_INT, right, tag, comm, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        EXPECT(received == round);
      }
    });
  }
}

void neighbors(MPI_Comm comm) {
  const int size = 4;
  const int periodic = 1;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Cart_create(comm, 1, &size, &periodic, 0, &ring);
  MPI_Neighbor_alltoall(in, 3, MPI_INT, out, 3, MPI_INT, ring);
  const int twos[] = {2, 2};
  MPI_Neighbor_alltoallv(in, twos, places, MPI_INT, out, twos, places, MPI_INT, ring);
}

/// Each new communicator gets one barrier.
void communicators(MPI_Comm comm) {
  std::vector<MPI_Comm> made(43, MPI_COMM_NULL);
  MPI_Comm_split(comm, rank % 2, -rank, &made[0]);
  MPI_Comm_split(comm, rank == 0 ? MPI_UNDEFINED : 1, 0, &made[1]);
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made[2]);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(made[0], &made[3], &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Group half = MPI_GROUP_NULL;
  MPI_Comm_group(made[0], &half);
  MPI_Comm_create(comm, half, &made[4]);
  if (rank % 2 == 0) MPI_Comm_create_group(comm, half, 5, &made[5]);
  if (rank % 2 == 0) MPI_Comm_create_group(comm, half, 5, &made[6]);
  const int sizes[] = {2, 2};
  const int kept[] = {0, 1};
  MPI_Cart_create(comm, 2, sizes, kept, 0, &made[7]);
  MPI_Cart_sub(made[7], kept, &made[8]);
  MPI_Dist_graph_create_adjacent(comm, 1, &left, counts, 1, &right, counts, MPI_INFO_NULL, 0, &made[9]);
  MPI_Intercomm_create(made[0], 0, comm, rank % 2 == 0 ? 3 : 2, 8, &made[10]);
  MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank / 2, 0, out, 1, MPI_INT, 1 - rank / 2, 0, made[10], MPI_STATUS_IGNORE);
  EXPECT(out[0] == (rank ^ 1));
  MPI_Intercomm_merge(made[10], rank % 2, &made[11]);
  MPI_Comm_dup(MPI_COMM_SELF, &made[12]);
  for (std::size_t deeper = 13; deeper < made.size(); ++deeper) MPI_Comm_dup(made[deeper - 1], &made[deeper]);
  for (MPI_Comm& each : made) {
    if (each == MPI_COMM_NULL) continue;
    MPI_Barrier(each);
    MPI_Comm_free(&each);
  }
}

void file(MPI_Comm comm) {
  MPI_File handle = MPI_FILE_NULL;
  EXPECT(MPI_File_open(comm, "every_call.out", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle) == MPI_SUCCESS);
  MPI_File_write_at_all(handle, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&handle);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  left = (rank + 3) % 4;
  right = (rank + 1) % 4;
  std::iota(std::begin(in), std::end(in), 100);
  for (const auto scenario : {collectives, immediate_collectives, wildcards, send_and_receive, persistent, probes,
                              many_requests, odd_endings, threads, neighbors, communicators, file}) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    scenario(comm);
  }
  MPI_Finalize();
  return 0;
}
