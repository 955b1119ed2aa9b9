// The arguments of MPI calls as ops. Each function reads only those arguments that MPI gives meaning to on this rank.
#pragma once

#include <cstdint>

#include "adapters/mpi/communicator.hpp"

namespace hccl_diag::mpi::describe {

struct Block {
  std::int64_t count;
  Type type;
};

/// An array of counts, which are either ints or large counts.
class Counts {
 public:
  Counts(const int* counts) : narrow_(counts) {}
  Counts(const LargeCount* counts) : large_(counts) {}

  explicit operator bool() const { return narrow_ != nullptr || large_ != nullptr; }
  std::int64_t operator[](std::size_t index) const { return narrow_ != nullptr ? narrow_[index] : large_[index]; }

 private:
  const int* narrow_ = nullptr;
  const LargeCount* large_ = nullptr;
};

/// A count for each rank or neighbour, with one type for all or, if `types` is given, a type for each.
struct Blocks {
  Counts counts;
  Type type;
  const HandleSlot* types = nullptr;
};

using On = const Communicator&;
using Kind = HcclDiagOpKind;

/// Describes a collective without data. Those on an intercommunicator are described so too, since its two groups pass
/// different arguments.
HcclDiagOp without_data(On comm, Kind kind);

HcclDiagOp message(On comm, Kind kind, Block data, int peer, int tag);
HcclDiagOp exchange(On comm, Kind kind, Block data);
/// Each rank reads or writes what it likes, so only the size in bytes is kept.
HcclDiagOp file_access(On comm, Kind kind, Block data);
HcclDiagOp reduction(On comm, Kind kind, Block data, Operator reduce);
HcclDiagOp reduce(On comm, Kind kind, Block data, Operator reduce, int root);
HcclDiagOp reduce_scatter(On comm, Kind kind, Blocks data, Operator reduce);

/// Broadcast, gather and scatter.
HcclDiagOp rooted(On comm, Kind kind, Block at_root, Block elsewhere, int root);
HcclDiagOp gather_v(On comm, Kind kind, Blocks at_root, Block elsewhere, int root);
HcclDiagOp scatter_v(On comm, Kind kind, Blocks at_root, Block elsewhere, int root);
HcclDiagOp all_gather_v(On comm, Kind kind, Blocks received);
HcclDiagOp all_to_all_v(On comm, Kind kind, Blocks sent);

/// `each` goes to every neighbour.
HcclDiagOp to_neighbors(On comm, Kind kind, Block each);
HcclDiagOp to_neighbors_v(On comm, Kind kind, Blocks sent);

}  // namespace hccl_diag::mpi::describe
