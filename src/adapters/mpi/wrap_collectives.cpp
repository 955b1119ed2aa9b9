#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;
using describe::Blocks;

namespace {

/// With MPI_IN_PLACE, only the receiving side's arguments count.
Blocks sent_blocks(const void* in, Blocks sent, Blocks received) {
  return Adapter::current() != nullptr && abi().is_in_place(in) ? received : sent;
}

}  // namespace

WRAP(Barrier, Comm comm) {
  Call call(comm, Mode::blocking, CALL_SITE);
  call.begin_collective(describe::without_data, HCCL_DIAG_BARRIER);
  return call.returned(REAL(Barrier)(comm));
}

WRAP(Ibarrier, Comm comm, RequestSlot* request) {
  Call call(comm, Mode::immediate, CALL_SITE);
  call.begin_collective(describe::without_data, HCCL_DIAG_BARRIER);
  return call.started(REAL(Ibarrier)(comm, request), request);
}

WRAP(Barrier_init, Comm comm, Opaque info, RequestSlot* request) {
  Call call(comm, Mode::persistent, CALL_SITE);
  call.begin_collective(describe::without_data, HCCL_DIAG_BARRIER);
  return call.started(REAL(Barrier_init)(comm, info, request), request);
}

// clang-format off

/// Wraps a collective in its blocking, non-blocking and persistent forms. The last arguments are those of
/// `Op::begin_collective`.
#define FORMS(wrap, name, twin, parameters, arguments, ...)                            \
  wrap(name, (UNPACK parameters, Comm comm),                                           \
    Call call(comm, Mode::blocking, CALL_SITE);                                        \
    call.begin_collective(__VA_ARGS__);                                                \
    return call.returned(real(UNPACK arguments, comm));)                               \
  wrap(twin, (UNPACK parameters, Comm comm, RequestSlot* request),                     \
    Call call(comm, Mode::immediate, CALL_SITE);                                       \
    call.begin_collective(__VA_ARGS__);                                                \
    return call.started(real(UNPACK arguments, comm, request), request);)              \
  wrap(name##_init, (UNPACK parameters, Comm comm, Opaque info, RequestSlot* request), \
    Call call(comm, Mode::persistent, CALL_SITE);                                      \
    call.begin_collective(__VA_ARGS__);                                                \
    return call.started(real(UNPACK arguments, comm, info, request), request);)

#define COLLECTIVE(...) FORMS(WRAP_BOTH_COUNTS, __VA_ARGS__)
/// Arrays with a count for each neighbour cannot be narrowed for an unknown MPI, so these have no large form here.
#define WITH_INT_COUNTS(...) FORMS(WRAP_INT_COUNTS, __VA_ARGS__)

// One collective is its names, its parameters, the same as arguments, and its description.

COLLECTIVE(Bcast, Ibcast,
           (void* buffer, Count count, Type type, int root),
           (buffer, count, type, root),
           describe::rooted, HCCL_DIAG_BROADCAST, {count, type}, {count, type}, root)

COLLECTIVE(Reduce, Ireduce,
           (const void* in, void* out, Count count, Type type, Operator op, int root),
           (in, out, count, type, op, root),
           describe::reduce, HCCL_DIAG_REDUCE, {count, type}, op, root)

#define REDUCTION(name, twin, kind) \
  COLLECTIVE(name, twin, \
             (const void* in, void* out, Count count, Type type, Operator op), \
             (in, out, count, type, op), \
             describe::reduction, kind, {count, type}, op)

REDUCTION(Allreduce, Iallreduce, HCCL_DIAG_ALL_REDUCE)
REDUCTION(Scan, Iscan, HCCL_DIAG_SCAN)
REDUCTION(Exscan, Iexscan, HCCL_DIAG_EXCLUSIVE_SCAN)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, HCCL_DIAG_REDUCE_SCATTER)

COLLECTIVE(Reduce_scatter, Ireduce_scatter,
           (const void* in, void* out, const Count counts[], Type type, Operator op),
           (in, out, counts, type, op),
           describe::reduce_scatter, HCCL_DIAG_REDUCE_SCATTER_V, {counts, type}, op)

COLLECTIVE(Gather, Igather,
           (const void* in, Count in_count, Type in_type, void* out, Count out_count, Type out_type, int root),
           (in, in_count, in_type, out, out_count, out_type, root),
           describe::rooted, HCCL_DIAG_GATHER, {out_count, out_type}, {in_count, in_type}, root)

COLLECTIVE(Scatter, Iscatter,
           (const void* in, Count in_count, Type in_type, void* out, Count out_count, Type out_type, int root),
           (in, in_count, in_type, out, out_count, out_type, root),
           describe::rooted, HCCL_DIAG_SCATTER, {in_count, in_type}, {out_count, out_type}, root)

COLLECTIVE(Gatherv, Igatherv,
           (const void* in, Count in_count, Type in_type, void* out, const Count out_counts[], const Count out_places[],
            Type out_type, int root),
           (in, in_count, in_type, out, out_counts, out_places, out_type, root),
           describe::gather_v, HCCL_DIAG_GATHER_V, {out_counts, out_type}, {in_count, in_type}, root)

COLLECTIVE(Scatterv, Iscatterv,
           (const void* in, const Count in_counts[], const Count in_places[], Type in_type, void* out, Count out_count,
            Type out_type, int root),
           (in, in_counts, in_places, in_type, out, out_count, out_type, root),
           describe::scatter_v, HCCL_DIAG_SCATTER_V, {in_counts, in_type}, {out_count, out_type}, root)

#define EVEN_EXCHANGE(name, twin, ...) \
  COLLECTIVE(name, twin, \
             (const void* in, Count in_count, Type in_type, void* out, Count out_count, Type out_type), \
             (in, in_count, in_type, out, out_count, out_type), \
             __VA_ARGS__)

// With MPI_IN_PLACE, only the receiving side's arguments count.
EVEN_EXCHANGE(Allgather, Iallgather, describe::exchange, HCCL_DIAG_ALL_GATHER, {out_count, out_type})
EVEN_EXCHANGE(Alltoall, Ialltoall, describe::exchange, HCCL_DIAG_ALL_TO_ALL, {out_count, out_type})
EVEN_EXCHANGE(Neighbor_allgather, Ineighbor_allgather,
              describe::to_neighbors, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_count, in_type})
EVEN_EXCHANGE(Neighbor_alltoall, Ineighbor_alltoall,
              describe::to_neighbors, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_count, in_type})

#define UNEVEN_GATHER(forms, name, twin, ...) \
  forms(name, twin, \
             (const void* in, Count in_count, Type in_type, void* out, const Count out_counts[], const Count out_places[], \
              Type out_type), \
             (in, in_count, in_type, out, out_counts, out_places, out_type), \
             __VA_ARGS__)

UNEVEN_GATHER(COLLECTIVE, Allgatherv, Iallgatherv,
              describe::all_gather_v, HCCL_DIAG_ALL_GATHER_V, {out_counts, out_type})
UNEVEN_GATHER(WITH_INT_COUNTS, Neighbor_allgatherv, Ineighbor_allgatherv,
              describe::to_neighbors, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_count, in_type})

#define UNEVEN_EXCHANGE(forms, name, twin, Places, Types, ...) \
  forms(name, twin, \
             (const void* in, const Count in_counts[], Places in_places, Types in_type, void* out, \
              const Count out_counts[], Places out_places, Types out_type), \
             (in, in_counts, in_places, in_type, out, out_counts, out_places, out_type), \
             __VA_ARGS__)

UNEVEN_EXCHANGE(COLLECTIVE, Alltoallv, Ialltoallv, const Count*, Type,
                describe::all_to_all_v, HCCL_DIAG_ALL_TO_ALL_V,
                sent_blocks(in, {in_counts, in_type}, {out_counts, out_type}))
UNEVEN_EXCHANGE(COLLECTIVE, Alltoallw, Ialltoallw, const Count*, const HandleSlot*,
                describe::all_to_all_v, HCCL_DIAG_ALL_TO_ALL_V,
                sent_blocks(in, {in_counts, {}, in_type}, {out_counts, {}, out_type}))
UNEVEN_EXCHANGE(WITH_INT_COUNTS, Neighbor_alltoallv, Ineighbor_alltoallv, const Count*, Type,
                describe::to_neighbors_v, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_counts, in_type})
UNEVEN_EXCHANGE(WITH_INT_COUNTS, Neighbor_alltoallw, Ineighbor_alltoallw, const Offset*, const HandleSlot*,
                describe::to_neighbors_v, HCCL_DIAG_NEIGHBOR_EXCHANGE, {in_counts, {}, in_type})

// clang-format on
