// Every way of making and freeing a communicator.
#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;

namespace {

class Split : public Derivation {
 public:
  Split(Comm parent, const void* call_site) : Derivation(parent, HCCL_DIAG_COMM_SPLIT, Mode::blocking, call_site) {}
};

void forget(const HandleSlot* comm) {
  if (Adapter* adapter = Adapter::current(); adapter != nullptr && comm != nullptr) adapter->remove(abi().load(comm));
}

}  // namespace

WRAP(Comm_dup, Comm comm, HandleSlot* copy) {
  Derivation call(comm, HCCL_DIAG_COMM_DUP, Mode::blocking, CALL_SITE);
  return call.copied(REAL(Comm_dup)(comm, copy), "dup", copy);
}

WRAP(Comm_dup_with_info, Comm comm, Opaque info, HandleSlot* copy) {
  Derivation call(comm, HCCL_DIAG_COMM_DUP, Mode::blocking, CALL_SITE);
  return call.copied(REAL(Comm_dup_with_info)(comm, info, copy), "dup", copy);
}

WRAP(Comm_idup, Comm comm, HandleSlot* copy, RequestSlot* request) {
  Derivation call(comm, HCCL_DIAG_COMM_DUP, Mode::immediate, CALL_SITE);
  return call.copied(REAL(Comm_idup)(comm, copy, request), "dup", copy, request);
}

WRAP(Comm_idup_with_info, Comm comm, Opaque info, HandleSlot* copy, RequestSlot* request) {
  Derivation call(comm, HCCL_DIAG_COMM_DUP, Mode::immediate, CALL_SITE);
  return call.copied(REAL(Comm_idup_with_info)(comm, info, copy, request), "dup", copy, request);
}

WRAP(Comm_split, Comm comm, int color, int key, HandleSlot* part) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Comm_split)(comm, color, key, part), "split", part);
}

WRAP(Comm_split_type, Comm comm, int type, int key, Opaque info, HandleSlot* part) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Comm_split_type)(comm, type, key, info, part), "split", part);
}

WRAP(Comm_create, Comm comm, Opaque group, HandleSlot* part) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Comm_create)(comm, group, part), "create", part);
}

WRAP(Cart_create, Comm comm, int dimensions, const int sizes[], const int periodic[], int reorder, HandleSlot* grid) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Cart_create)(comm, dimensions, sizes, periodic, reorder, grid), "cart", grid);
}

WRAP(Cart_sub, Comm comm, const int kept[], HandleSlot* part) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Cart_sub)(comm, kept, part), "sub", part);
}

WRAP(Graph_create, Comm comm, int nodes, const int index[], const int edges[], int reorder, HandleSlot* graph) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Graph_create)(comm, nodes, index, edges, reorder, graph), "graph", graph);
}

WRAP(Dist_graph_create, Comm comm, int count, const int nodes[], const int degrees[], const int targets[],
     const int weights[], Opaque info, int reorder, HandleSlot* graph) {
  Split call(comm, CALL_SITE);
  const int result = REAL(Dist_graph_create)(comm, count, nodes, degrees, targets, weights, info, reorder, graph);
  return call.divided(result, "graph", graph);
}

WRAP(Dist_graph_create_adjacent, Comm comm, int in_degree, const int sources[], const int source_weights[],
     int out_degree, const int targets[], const int target_weights[], Opaque info, int reorder, HandleSlot* graph) {
  Split call(comm, CALL_SITE);
  const int result = REAL(Dist_graph_create_adjacent)(comm, in_degree, sources, source_weights, out_degree, targets,
                                                      target_weights, info, reorder, graph);
  return call.divided(result, "graph", graph);
}

WRAP(Intercomm_merge, Comm comm, int high, HandleSlot* merged) {
  Split call(comm, CALL_SITE);
  return call.divided(REAL(Intercomm_merge)(comm, high, merged), "merge", merged);
}

WRAP(Intercomm_create, Comm comm, int leader, Comm bridge, int remote_leader, int tag, HandleSlot* both) {
  Split call(comm, CALL_SITE);
  return call.joined(REAL(Intercomm_create)(comm, leader, bridge, remote_leader, tag, both), both);
}

WRAP(Comm_accept, const char* port, Opaque info, int root, Comm comm, HandleSlot* both) {
  Split call(comm, CALL_SITE);
  return call.joined(REAL(Comm_accept)(port, info, root, comm, both), both);
}

WRAP(Comm_connect, const char* port, Opaque info, int root, Comm comm, HandleSlot* both) {
  Split call(comm, CALL_SITE);
  return call.joined(REAL(Comm_connect)(port, info, root, comm, both), both);
}

WRAP(Comm_join, int socket, HandleSlot* both) {
  Split call(Comm{Adapter::current() != nullptr ? abi().self : 0}, CALL_SITE);
  return call.joined(REAL(Comm_join)(socket, both), both);
}

WRAP(Comm_spawn, const char* command, char* arguments[], int count, Opaque info, int root, Comm comm, HandleSlot* both,
     int errors[]) {
  Split call(comm, CALL_SITE);
  return call.joined(REAL(Comm_spawn)(command, arguments, count, info, root, comm, both, errors), both);
}

WRAP(Comm_spawn_multiple, int kinds, char* commands[], char** arguments[], const int counts[], const HandleSlot* infos,
     int root, Comm comm, HandleSlot* both, int errors[]) {
  Split call(comm, CALL_SITE);
  const int result = REAL(Comm_spawn_multiple)(kinds, commands, arguments, counts, infos, root, comm, both, errors);
  return call.joined(result, both);
}

// Only the group's members call it, so it is no op of `comm`.
WRAP(Comm_create_group, Comm comm, Opaque group, int tag, HandleSlot* part) {
  const Call call(comm, Mode::blocking, CALL_SITE);
  const int result = REAL(Comm_create_group)(comm, group, tag, part);
  if (call.comm() && result == success && abi().load(part) != abi().null_comm) {
    best_effort([&] { call.adapter()->add_group(Comm{abi().load(part)}, call.comm()->name() + ".group", tag); });
  }
  return result;
}

WRAP(Comm_free, HandleSlot* comm) {
  forget(comm);
  return REAL(Comm_free)(comm);
}

WRAP(Comm_disconnect, HandleSlot* comm) {
  forget(comm);
  return REAL(Comm_disconnect)(comm);
}
