#include "adapters/mpi/describe.hpp"

#include <algorithm>
#include <bit>

namespace hccl_diag::mpi::describe {
namespace {

struct Element {
  MPI_Datatype mpi;
  HcclDiagDataType type;
  std::uint64_t bytes;
};

template <class Integer>
Element integer(MPI_Datatype type) {
  constexpr HcclDiagDataType with_sign[] = {HCCL_DIAG_INT8, HCCL_DIAG_INT16, HCCL_DIAG_INT32, HCCL_DIAG_INT64};
  constexpr HcclDiagDataType without[] = {HCCL_DIAG_UINT8, HCCL_DIAG_UINT16, HCCL_DIAG_UINT32, HCCL_DIAG_UINT64};
  return {type, (std::is_signed_v<Integer> ? with_sign : without)[std::countr_zero(sizeof(Integer))], sizeof(Integer)};
}

Element element_of(MPI_Datatype type) {
  // The most common come first.
  static const Element known[] = {
    {MPI_DOUBLE, HCCL_DIAG_FP64, 8},
    {MPI_FLOAT, HCCL_DIAG_FP32, 4},
    integer<int>(MPI_INT),
    integer<std::uint8_t>(MPI_BYTE),
    integer<signed char>(MPI_CHAR),
    integer<long>(MPI_LONG),
    integer<long long>(MPI_LONG_LONG),
    integer<unsigned>(MPI_UNSIGNED),
    integer<unsigned long>(MPI_UNSIGNED_LONG),
    integer<unsigned long long>(MPI_UNSIGNED_LONG_LONG),
    integer<short>(MPI_SHORT),
    integer<unsigned short>(MPI_UNSIGNED_SHORT),
    integer<signed char>(MPI_SIGNED_CHAR),
    integer<unsigned char>(MPI_UNSIGNED_CHAR),
    integer<std::int8_t>(MPI_INT8_T),
    integer<std::int16_t>(MPI_INT16_T),
    integer<std::int32_t>(MPI_INT32_T),
    integer<std::int64_t>(MPI_INT64_T),
    integer<std::uint8_t>(MPI_UINT8_T),
    integer<std::uint16_t>(MPI_UINT16_T),
    integer<std::uint32_t>(MPI_UINT32_T),
    integer<std::uint64_t>(MPI_UINT64_T),
    integer<MPI_Fint>(MPI_INTEGER),
    {MPI_REAL, HCCL_DIAG_FP32, 4},
    {MPI_DOUBLE_PRECISION, HCCL_DIAG_FP64, 8},
#if defined(MPI_REAL4) && defined(MPI_REAL8) && defined(MPI_INTEGER4) && defined(MPI_INTEGER8)  // They are optional.
    {MPI_REAL4, HCCL_DIAG_FP32, 4},
    {MPI_REAL8, HCCL_DIAG_FP64, 8},
    integer<std::int32_t>(MPI_INTEGER4),
    integer<std::int64_t>(MPI_INTEGER8),
#endif
  };
  for (const Element& element : known) {
    if (element.mpi == type) return element;
  }
  // Asking about a null type would raise the error on MPI_COMM_WORLD, where the application may not expect it.
  MPI_Count bytes = 0;
  if (type != MPI_DATATYPE_NULL && type != MPI_Datatype{}) PMPI_Type_size_x(type, &bytes);
  return {type, HCCL_DIAG_OTHER_TYPE, static_cast<std::uint64_t>(std::max<MPI_Count>(bytes, 0))};
}

/// Ranks may cut the same data into derived types differently, so those are counted in bytes.
HcclDiagOp with_data(HcclDiagOp op, Block data) {
  const Element element = element_of(data.type);
  const auto count = static_cast<std::uint64_t>(std::max<std::int64_t>(data.count, 0));
  op.data_type = element.type;
  op.bytes = count * element.bytes;
  op.count = element.type == HCCL_DIAG_OTHER_TYPE ? op.bytes : count;
  return op;
}

HcclDiagOp with_total(HcclDiagOp op, Blocks data, std::size_t parts) {
  if (data.counts == nullptr) return op;
  if (data.types == nullptr) {
    std::int64_t count = 0;
    for (std::size_t part = 0; part < parts; ++part) count += data.counts[part];
    return with_data(op, {count, data.type});
  }
  for (std::size_t part = 0; part < parts; ++part) {
    if (data.counts[part] > 0) op.bytes += with_data(op, {data.counts[part], data.types[part]}).bytes;
  }
  op.count = op.bytes;
  return op;
}

HcclDiagOp with_reduce(HcclDiagOp op, MPI_Op reduce) {
  op.reduce = HCCL_DIAG_OTHER_REDUCE;
  if (reduce == MPI_SUM) op.reduce = HCCL_DIAG_SUM;
  if (reduce == MPI_PROD) op.reduce = HCCL_DIAG_PRODUCT;
  if (reduce == MPI_MAX) op.reduce = HCCL_DIAG_MAX;
  if (reduce == MPI_MIN) op.reduce = HCCL_DIAG_MIN;
  return op;
}

/// A root that MPI will refuse is left out, so that the call is still counted.
HcclDiagOp with_root(HcclDiagOp op, On comm, int root) {
  if (comm.peer(root) < comm.size()) op.root = comm.peer(root);
  return op;
}

Block own_block(On comm, Blocks data) { return {data.counts == nullptr ? 0 : data.counts[comm.rank()], data.type}; }

int neighbor_count(On comm) {
  int topology = MPI_UNDEFINED;
  int count = 0;
  int unused = 0;
  PMPI_Topo_test(comm.mpi(), &topology);
  if (topology == MPI_CART) PMPI_Cartdim_get(comm.mpi(), &count);
  if (topology == MPI_GRAPH) PMPI_Graph_neighbors_count(comm.mpi(), static_cast<int>(comm.rank()), &count);
  if (topology == MPI_DIST_GRAPH) PMPI_Dist_graph_neighbors_count(comm.mpi(), &unused, &count, &unused);
  return topology == MPI_CART ? 2 * count : count;
}

}  // namespace

HcclDiagOp without_data(On /*comm*/, Kind kind) {
  HcclDiagOp op = HCCL_DIAG_OP_INIT;
  op.kind = kind;
  return op;
}

HcclDiagOp message(On comm, Kind kind, Block data, int peer, int tag) {
  HcclDiagOp op = exchange(comm, kind, data);
  op.peer = comm.peer(peer);
  op.tag = tag == MPI_ANY_TAG ? HCCL_DIAG_NO_TAG : tag;
  return op;
}

HcclDiagOp exchange(On comm, Kind kind, Block data) { return with_data(without_data(comm, kind), data); }

HcclDiagOp reduction(On comm, Kind kind, Block data, MPI_Op reduce) {
  return with_reduce(exchange(comm, kind, data), reduce);
}

HcclDiagOp reduce(On comm, Kind kind, Block data, MPI_Op reduce, int root) {
  return with_root(reduction(comm, kind, data, reduce), comm, root);
}

HcclDiagOp reduce_scatter(On comm, Kind kind, Blocks data, MPI_Op reduce) {
  return with_reduce(all_to_all_v(comm, kind, data), reduce);
}

HcclDiagOp rooted(On comm, Kind kind, Block at_root, Block elsewhere, int root) {
  return with_root(exchange(comm, kind, comm.peer(root) == comm.rank() ? at_root : elsewhere), comm, root);
}

HcclDiagOp gather_v(On comm, Kind kind, Blocks at_root, Block elsewhere, int root) {
  const Block own = comm.peer(root) == comm.rank() ? own_block(comm, at_root) : elsewhere;
  return with_root(exchange(comm, kind, own), comm, root);
}

HcclDiagOp scatter_v(On comm, Kind kind, Blocks at_root, Block elsewhere, int root) {
  const bool is_root = comm.peer(root) == comm.rank();
  return with_root(is_root ? all_to_all_v(comm, kind, at_root) : exchange(comm, kind, elsewhere), comm, root);
}

HcclDiagOp all_gather_v(On comm, Kind kind, Blocks received) { return exchange(comm, kind, own_block(comm, received)); }

HcclDiagOp all_to_all_v(On comm, Kind kind, Blocks sent) {
  return with_total(without_data(comm, kind), sent, comm.size());
}

HcclDiagOp to_neighbors(On comm, Kind kind, Block each) {
  return exchange(comm, kind, {each.count * neighbor_count(comm), each.type});
}

HcclDiagOp to_neighbors_v(On comm, Kind kind, Blocks sent) {
  return with_total(without_data(comm, kind), sent, static_cast<std::size_t>(neighbor_count(comm)));
}

}  // namespace hccl_diag::mpi::describe
