#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

#define UNPACK(...) __VA_ARGS__

/// Wraps a collective and its non-blocking twin. The last arguments are those of `Op::begin_collective`.
#define COLLECTIVE(name, twin, parameters, arguments, ...)                     \
  WRAP(name, UNPACK parameters, MPI_Comm comm) {                               \
    Call call(comm, Mode::blocking, CALL_SITE);                                \
    call.begin_collective(__VA_ARGS__);                                        \
    return call.returned(REAL(name)(UNPACK arguments, comm));                  \
  }                                                                            \
  WRAP(twin, UNPACK parameters, MPI_Comm comm, MPI_Request* request) {         \
    Call call(comm, Mode::immediate, CALL_SITE);                               \
    call.begin_collective(__VA_ARGS__);                                        \
    return call.started(REAL(twin)(UNPACK arguments, comm, request), request); \
  }

using namespace hccl_diag::mpi;
using describe::Blocks;
using Type = MPI_Datatype;

WRAP(Barrier, MPI_Comm comm) {
  Call call(comm, Mode::blocking, CALL_SITE);
  call.begin_collective(describe::without_data, HCCL_DIAG_BARRIER);
  return call.returned(REAL(Barrier)(comm));
}

WRAP(Ibarrier, MPI_Comm comm, MPI_Request* request) {
  Call call(comm, Mode::immediate, CALL_SITE);
  call.begin_collective(describe::without_data, HCCL_DIAG_BARRIER);
  return call.started(REAL(Ibarrier)(comm, request), request);
}

// One collective is its names, its parameters, the same as arguments, and its description.
// clang-format off

COLLECTIVE(Bcast, Ibcast,
           (void* buffer, int count, Type type, int root),
           (buffer, count, type, root),
           describe::rooted, HCCL_DIAG_BROADCAST, {count, type}, {count, type}, root)

COLLECTIVE(Reduce, Ireduce,
           (const void* in, void* out, int count, Type type, MPI_Op op, int root),
           (in, out, count, type, op, root),
           describe::reduce, HCCL_DIAG_REDUCE, {count, type}, op, root)

#define REDUCTION(name, twin, kind)                                        \
  COLLECTIVE(name, twin,                                                   \
             (const void* in, void* out, int count, Type type, MPI_Op op), \
             (in, out, count, type, op),                                   \
             describe::reduction, kind, {count, type}, op)

REDUCTION(Allreduce, Iallreduce, HCCL_DIAG_ALL_REDUCE)
REDUCTION(Scan, Iscan, HCCL_DIAG_SCAN)
REDUCTION(Exscan, Iexscan, HCCL_DIAG_EXCLUSIVE_SCAN)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, HCCL_DIAG_REDUCE_SCATTER)

COLLECTIVE(Reduce_scatter, Ireduce_scatter,
           (const void* in, void* out, const int counts[], Type type, MPI_Op op),
           (in, out, counts, type, op),
           describe::reduce_scatter, HCCL_DIAG_REDUCE_SCATTER_V, {counts, type}, op)

COLLECTIVE(Gather, Igather,
           (const void* in, int in_count, Type in_type, void* out, int out_count, Type out_type, int root),
           (in, in_count, in_type, out, out_count, out_type, root),
           describe::rooted, HCCL_DIAG_GATHER, {out_count, out_type}, {in_count, in_type}, root)

COLLECTIVE(Scatter, Iscatter,
           (const void* in, int in_count, Type in_type, void* out, int out_count, Type out_type, int root),
           (in, in_count, in_type, out, out_count, out_type, root),
           describe::rooted, HCCL_DIAG_SCATTER, {in_count, in_type}, {out_count, out_type}, root)

COLLECTIVE(Gatherv, Igatherv,
           (const void* in, int in_count, Type in_type, void* out, const int out_counts[], const int out_places[],
            Type out_type, int root),
           (in, in_count, in_type, out, out_counts, out_places, out_type, root),
           describe::gather_v, HCCL_DIAG_GATHER_V, {out_counts, out_type}, {in_count, in_type}, root)

COLLECTIVE(Scatterv, Iscatterv,
           (const void* in, const int in_counts[], const int in_places[], Type in_type, void* out, int out_count,
            Type out_type, int root),
           (in, in_counts, in_places, in_type, out, out_count, out_type, root),
           describe::scatter_v, HCCL_DIAG_SCATTER_V, {in_counts, in_type}, {out_count, out_type}, root)

#define EVEN_EXCHANGE(name, twin, ...)                                                               \
  COLLECTIVE(name, twin,                                                                             \
             (const void* in, int in_count, Type in_type, void* out, int out_count, Type out_type),  \
             (in, in_count, in_type, out, out_count, out_type),                                      \
             __VA_ARGS__)

// With MPI_IN_PLACE, only the receiving side's arguments count.
EVEN_EXCHANGE(Allgather, Iallgather, describe::exchange, HCCL_DIAG_ALL_GATHER, {out_count, out_type})
EVEN_EXCHANGE(Alltoall, Ialltoall, describe::exchange, HCCL_DIAG_ALL_TO_ALL, {out_count, out_type})
EVEN_EXCHANGE(Neighbor_allgather, Ineighbor_allgather,
              describe::to_neighbors, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_count, in_type})
EVEN_EXCHANGE(Neighbor_alltoall, Ineighbor_alltoall,
              describe::to_neighbors, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_count, in_type})

#define UNEVEN_GATHER(name, twin, ...)                                                                               \
  COLLECTIVE(name, twin,                                                                                             \
             (const void* in, int in_count, Type in_type, void* out, const int out_counts[], const int out_places[], \
              Type out_type),                                                                                        \
             (in, in_count, in_type, out, out_counts, out_places, out_type),                                         \
             __VA_ARGS__)

UNEVEN_GATHER(Allgatherv, Iallgatherv, describe::all_gather_v, HCCL_DIAG_ALL_GATHER_V, {out_counts, out_type})
UNEVEN_GATHER(Neighbor_allgatherv, Ineighbor_allgatherv,
              describe::to_neighbors, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_count, in_type})

#define UNEVEN_EXCHANGE(name, twin, Places, Types, ...)                                          \
  COLLECTIVE(name, twin,                                                                         \
             (const void* in, const int in_counts[], Places in_places, Types in_type, void* out, \
              const int out_counts[], Places out_places, Types out_type),                        \
             (in, in_counts, in_places, in_type, out, out_counts, out_places, out_type),         \
             __VA_ARGS__)

UNEVEN_EXCHANGE(Alltoallv, Ialltoallv, const int*, Type,
                describe::all_to_all_v, HCCL_DIAG_ALL_TO_ALL_V,
                in == MPI_IN_PLACE ? Blocks{out_counts, out_type} : Blocks{in_counts, in_type})
UNEVEN_EXCHANGE(Alltoallw, Ialltoallw, const int*, const Type*,
                describe::all_to_all_v, HCCL_DIAG_ALL_TO_ALL_V,
                in == MPI_IN_PLACE ? Blocks{out_counts, {}, out_type} : Blocks{in_counts, {}, in_type})
UNEVEN_EXCHANGE(Neighbor_alltoallv, Ineighbor_alltoallv, const int*, Type,
                describe::to_neighbors_v, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_counts, in_type})
UNEVEN_EXCHANGE(Neighbor_alltoallw, Ineighbor_alltoallw, const MPI_Aint*, const Type*,
                describe::to_neighbors_v, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_counts, {}, in_type})

// clang-format on
