#include "adapters/mpi/describe.hpp"

#include <algorithm>

#include "adapters/mpi/real.hpp"

namespace hccl_diag::mpi::describe {
namespace {

Element element_of(Type passed) {
  const Handle type = abi().handle(passed);
  for (const Element& element : abi().elements) {
    if (element.handle == type) return element;
  }
  // Asking about a null type would raise the error on MPI_COMM_WORLD, where the application may not expect it.
  LargeCount bytes = 0;
  if (type != abi().null_type && type != 0) REAL(Type_size_x)(passed, &bytes);
  return {type, HCCL_DIAG_OTHER_TYPE, static_cast<std::uint64_t>(std::max<LargeCount>(bytes, 0))};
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
  if (!data.counts) return op;
  if (data.types == nullptr) {
    std::int64_t count = 0;
    for (std::size_t part = 0; part < parts; ++part) count += data.counts[part];
    return with_data(op, {count, data.type});
  }
  for (std::size_t part = 0; part < parts; ++part) {
    if (data.counts[part] > 0) op.bytes += with_data(op, {data.counts[part], Type{abi().load(data.types, part)}}).bytes;
  }
  op.count = op.bytes;
  return op;
}

HcclDiagOp with_reduce(HcclDiagOp op, Operator reduce) {
  op.reduce = HCCL_DIAG_OTHER_REDUCE;
  for (std::uint32_t known = 0; known < std::size(abi().operators); ++known) {
    if (abi().handle(reduce) == abi().operators[known]) op.reduce = known;
  }
  return op;
}

/// A root that MPI will refuse is left out, so that the call is still counted.
HcclDiagOp with_root(HcclDiagOp op, On comm, int root) {
  if (comm.peer(root) < comm.size()) op.root = comm.peer(root);
  return op;
}

Block own_block(On comm, Blocks data) { return {data.counts ? data.counts[comm.rank()] : 0, data.type}; }

int neighbor_count(On comm) {
  int topology = undefined;
  int count = 0;
  int unused = 0;
  REAL(Topo_test)(comm.mpi(), &topology);
  if (topology == abi().cartesian) REAL(Cartdim_get)(comm.mpi(), &count);
  if (topology == abi().graph) REAL(Graph_neighbors_count)(comm.mpi(), static_cast<int>(comm.rank()), &count);
  if (topology == distributed_graph) REAL(Dist_graph_neighbors_count)(comm.mpi(), &unused, &count, &unused);
  return topology == abi().cartesian ? 2 * count : count;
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
  op.tag = tag == any_tag ? HCCL_DIAG_NO_TAG : tag;
  return op;
}

HcclDiagOp exchange(On comm, Kind kind, Block data) { return with_data(without_data(comm, kind), data); }

HcclDiagOp file_access(On comm, Kind kind, Block data) {
  HcclDiagOp op = without_data(comm, kind);
  op.bytes = with_data(op, data).bytes;
  return op;
}

HcclDiagOp reduction(On comm, Kind kind, Block data, Operator reduce) {
  return with_reduce(exchange(comm, kind, data), reduce);
}

HcclDiagOp reduce(On comm, Kind kind, Block data, Operator reduce, int root) {
  return with_root(reduction(comm, kind, data, reduce), comm, root);
}

HcclDiagOp reduce_scatter(On comm, Kind kind, Blocks data, Operator reduce) {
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
