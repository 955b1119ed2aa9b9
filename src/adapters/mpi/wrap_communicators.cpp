// Every way of making and freeing a communicator.
#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;

namespace {

/// A call that all ranks of a communicator make to derive others from it.
class Derivation {
 public:
  Derivation(MPI_Comm parent, HcclDiagOpKind kind, Mode mode, const void* call_site) : call_(parent, mode, call_site) {
    call_.begin_collective(describe::without_data, kind);
    if (call_.comm()) ordinal_ = call_.comm()->next_ordinal();
  }

  /// With a `request`, the copy is not usable yet. It need not be: its members are its parent's.
  int copied(int result, const MPI_Comm* copy, const MPI_Request* request = nullptr) {
    if (made(result, copy)) {
      const Communicator& parent = *call_.comm();
      best_effort([&] { call_.adapter()->add(*copy, name_of_copy(parent.name(), ordinal_), parent.membership()); });
    }
    return request == nullptr ? call_.returned(result) : call_.started(result, request);
  }

  int divided(int result, std::string_view how, const MPI_Comm* part) {
    call_.returned(result);
    if (!made(result, part)) return result;
    best_effort([&] {
      std::optional<Membership> membership = Membership::of(*part);
      if (!membership) return;
      std::string name = name_of_part(call_.comm()->name(), how, ordinal_, membership->members.front());
      call_.adapter()->add(*part, std::move(name), std::move(*membership));
    });
    return result;
  }

  /// The two sides have different parents, so the name comes from the members.
  int joined(int result, const MPI_Comm* both) {
    call_.returned(result);
    Adapter* adapter = call_.adapter();
    if (adapter != nullptr && result == MPI_SUCCESS && *both != MPI_COMM_NULL) {
      best_effort([&] { adapter->add_group(*both, "inter", 0); });
    }
    return result;
  }

 private:
  bool made(int result, const MPI_Comm* comm) const {
    return call_.comm() && result == MPI_SUCCESS && *comm != MPI_COMM_NULL;
  }

  Call call_;
  std::uint32_t ordinal_ = 0;
};

class Split : public Derivation {
 public:
  Split(MPI_Comm parent, const void* call_site) : Derivation(parent, HCCL_DIAG_COMM_SPLIT, Mode::blocking, call_site) {}
};

void forget(const MPI_Comm* comm) {
  if (Adapter* adapter = Adapter::current(); adapter != nullptr && comm != nullptr) adapter->remove(*comm);
}

}  // namespace

WRAP(Comm_dup, MPI_Comm comm, MPI_Comm* copy) {
  Derivation call(comm, HCCL_DIAG_COMM_DUP, Mode::blocking, CALL_SITE);
  return call.copied(REAL(Comm_dup)(comm, copy), copy);
}

WRAP(Comm_dup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm* copy) {
  Derivation call(comm, HCCL_DIAG_COMM_DUP, Mode::blocking, CALL_SITE);
  return call.copied(REAL(Comm_dup_with_info)(comm, info, copy), copy);
}

WRAP(Comm_idup, MPI_Comm comm, MPI_Comm* copy, MPI_Request* request) {
  Derivation call(comm, HCCL_DIAG_COMM_DUP, Mode::immediate, CALL_SITE);
  return call.copied(REAL(Comm_idup)(comm, copy, request), copy, request);
}

WRAP(Comm_split, MPI_Comm comm, int color, int key, MPI_Comm* part) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Comm_split)(comm, color, key, part), "split", part);
}

WRAP(Comm_split_type, MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* part) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Comm_split_type)(comm, type, key, info, part), "split", part);
}

WRAP(Comm_create, MPI_Comm comm, MPI_Group group, MPI_Comm* part) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Comm_create)(comm, group, part), "create", part);
}

WRAP(Cart_create, MPI_Comm comm, int dimensions, const int sizes[], const int periodic[], int reorder, MPI_Comm* grid) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Cart_create)(comm, dimensions, sizes, periodic, reorder, grid), "cart", grid);
}

WRAP(Cart_sub, MPI_Comm comm, const int kept[], MPI_Comm* part) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Cart_sub)(comm, kept, part), "sub", part);
}

WRAP(Graph_create, MPI_Comm comm, int nodes, const int index[], const int edges[], int reorder, MPI_Comm* graph) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Graph_create)(comm, nodes, index, edges, reorder, graph), "graph", graph);
}

WRAP(Dist_graph_create, MPI_Comm comm, int count, const int nodes[], const int degrees[], const int targets[],
     const int weights[], MPI_Info info, int reorder, MPI_Comm* graph) {
  Split call(comm, CALL_SITE);
  const int result = REAL(Dist_graph_create)(comm, count, nodes, degrees, targets, weights, info, reorder, graph);
  return call.divided(result, "graph", graph);
}

WRAP(Dist_graph_create_adjacent, MPI_Comm comm, int in_degree, const int sources[], const int source_weights[],
     int out_degree, const int targets[], const int target_weights[], MPI_Info info, int reorder, MPI_Comm* graph) {
  Split call(comm, CALL_SITE);
  const int result = REAL(Dist_graph_create_adjacent)(comm, in_degree, sources, source_weights, out_degree, targets,
                                                      target_weights, info, reorder, graph);
  return call.divided(result, "graph", graph);
}

WRAP(Intercomm_merge, MPI_Comm comm, int high, MPI_Comm* merged) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Intercomm_merge)(comm, high, merged), "merge", merged);
}

WRAP(Intercomm_create, MPI_Comm comm, int leader, MPI_Comm bridge, int remote_leader, int tag, MPI_Comm* both) {
  Split call(comm, CALL_SITE);
  return call.joined(REAL(Intercomm_create)(comm, leader, bridge, remote_leader, tag, both), both);
}

WRAP(Comm_accept, const char* port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* both) {
  Split call(comm, CALL_SITE);
  return call.joined(REAL(Comm_accept)(port, info, root, comm, both), both);
}

WRAP(Comm_connect, const char* port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* both) {
  Split call(comm, CALL_SITE);
  return call.joined(REAL(Comm_connect)(port, info, root, comm, both), both);
}

WRAP(Comm_join, int socket, MPI_Comm* both) {
  Split call(MPI_COMM_SELF, CALL_SITE);
  return call.joined(REAL(Comm_join)(socket, both), both);
}

WRAP(Comm_spawn, const char* command, char* arguments[], int count, MPI_Info info, int root, MPI_Comm comm,
     MPI_Comm* both, int errors[]) {
  Split call(comm, CALL_SITE);
  return call.joined(REAL(Comm_spawn)(command, arguments, count, info, root, comm, both, errors), both);
}

WRAP(Comm_spawn_multiple, int kinds, char* commands[], char** arguments[], const int counts[], const MPI_Info infos[],
     int root, MPI_Comm comm, MPI_Comm* both, int errors[]) {
  Split call(comm, CALL_SITE);
  const int result = REAL(Comm_spawn_multiple)(kinds, commands, arguments, counts, infos, root, comm, both, errors);
  return call.joined(result, both);
}

// Only the group's members call it, so it is no op of `comm`.
WRAP(Comm_create_group, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* part) {
  const Call call(comm, Mode::blocking, CALL_SITE);
  const int result = REAL(Comm_create_group)(comm, group, tag, part);
  if (call.comm() && result == MPI_SUCCESS && *part != MPI_COMM_NULL) {
    best_effort([&] { call.adapter()->add_group(*part, call.comm()->name() + ".group", tag); });
  }
  return result;
}

WRAP(Comm_free, MPI_Comm* comm) {
  forget(comm);
  return REAL(Comm_free)(comm);
}

WRAP(Comm_disconnect, MPI_Comm* comm) {
  forget(comm);
  return REAL(Comm_disconnect)(comm);
}

// ROMIO works on a copy of `comm` that it makes here. Since that stays unknown to us, so does all its traffic.
WRAP(File_open, MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
  const InsideMpi inside;
  return REAL(File_open)(comm, name, mode, info, file);
}
