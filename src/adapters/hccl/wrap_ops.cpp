// HCCL's collective, send and receive calls. Each is described, passed on unchanged, and its result returned.
#include <numeric>
#include <span>

#include "adapters/hccl/group.hpp"
#include "adapters/hccl/wrapped_call.hpp"
#include "events/op.hpp"

using namespace hccl_diag::wrapper;

namespace {

constexpr uint32_t no_reduce = HCCL_DIAG_NO_REDUCE;

/// `rank` is the root, or the peer of a send or receive. It must be inlined to see the wrapper's caller.
[[gnu::always_inline]] inline HcclDiagOp described(HcclDiagOpKind kind, uint64_t count, uint32_t type,
                                                   uint32_t reduce = no_reduce, uint32_t rank = HCCL_DIAG_NO_RANK) {
  HcclDiagOp op = HCCL_DIAG_OP_INIT;
  op.kind = kind;
  op.count = count;
  op.data_type = type;
  op.reduce = reduce;
  (kind == HCCL_DIAG_SEND || kind == HCCL_DIAG_RECEIVE ? op.peer : op.root) = rank;
  op.call_site = __builtin_return_address(0);
  return op;
}

enum class Counts { one_per_rank, square_matrix };

/// Returns the total that this rank sends, or 0 if HCCL is about to refuse the call.
uint64_t total_sent(HcclComm comm, const uint64_t* counts, Counts layout) {
  uint32_t rank = 0;
  uint32_t size = 0;
  if (counts == nullptr || hccl_diag_comm_rank(comm, &rank, &size) != HCCL_SUCCESS) return 0;
  if (layout == Counts::square_matrix) counts += uint64_t{rank} * size;
  return std::accumulate(counts, counts + size, uint64_t{0});
}

/// Records the ops that `describe(Launch&)` adds, and makes the real call.
HcclResult launch_ops(HcclComm comm, Stream stream, bool are_messages, auto&& describe, auto&& real) {
  WrappedCall call;
  if (!call.is_outermost()) return real();
  Group* const group = Group::current();
  if (Launch* const launch = group != nullptr ? group->launch_for(comm, stream, are_messages) : nullptr) {
    const std::size_t earlier = launch->size();
    describe(*launch);
    const HcclResult result = call.forward(real);
    if (result != HCCL_SUCCESS) launch->refuse_last(launch->size() - earlier);
    return result;
  }
  Launch launch(comm, stream);
  describe(launch);
  launch.before_call();
  const HcclResult result = call.forward(real);
  launch.after_call(result == HCCL_SUCCESS);
  return result;
}

HcclResult launch_op(HcclComm comm, Stream stream, const HcclDiagOp& op, auto&& real) {
  const bool is_message = hccl_diag::is_point_to_point(static_cast<hccl_diag::OpKind>(op.kind));
  const auto describe = [&](Launch& launch) { launch.add(comm, op); };
  return launch_ops(comm, stream, is_message, describe, real);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

HcclResult HcclAllReduce(void* send, void* receive, uint64_t count, uint32_t type, uint32_t reduce, HcclComm comm,
                         Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAllReduce);
  return launch_op(comm, stream, described(HCCL_DIAG_ALL_REDUCE, count, type, reduce),
                   [&] { return real(send, receive, count, type, reduce, comm, stream); });
}

HcclResult HcclReduce(void* send, void* receive, uint64_t count, uint32_t type, uint32_t reduce, uint32_t root,
                      HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclReduce);
  return launch_op(comm, stream, described(HCCL_DIAG_REDUCE, count, type, reduce, root),
                   [&] { return real(send, receive, count, type, reduce, root, comm, stream); });
}

HcclResult HcclBroadcast(void* buffer, uint64_t count, uint32_t type, uint32_t root, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclBroadcast);
  return launch_op(comm, stream, described(HCCL_DIAG_BROADCAST, count, type, no_reduce, root),
                   [&] { return real(buffer, count, type, root, comm, stream); });
}

HcclResult HcclAllGather(void* send, void* receive, uint64_t count, uint32_t type, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAllGather);
  return launch_op(comm, stream, described(HCCL_DIAG_ALL_GATHER, count, type),
                   [&] { return real(send, receive, count, type, comm, stream); });
}

HcclResult HcclAllGatherV(void* send, uint64_t count, void* receive, const uint64_t* counts, const uint64_t* offsets,
                          uint32_t type, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAllGatherV);
  return launch_op(comm, stream, described(HCCL_DIAG_ALL_GATHER_V, count, type),
                   [&] { return real(send, count, receive, counts, offsets, type, comm, stream); });
}

HcclResult HcclReduceScatter(void* send, void* receive, uint64_t count, uint32_t type, uint32_t reduce, HcclComm comm,
                             Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclReduceScatter);
  return launch_op(comm, stream, described(HCCL_DIAG_REDUCE_SCATTER, count, type, reduce),
                   [&] { return real(send, receive, count, type, reduce, comm, stream); });
}

HcclResult HcclReduceScatterV(void* send, const uint64_t* counts, const uint64_t* offsets, void* receive,
                              uint64_t count, uint32_t type, uint32_t reduce, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclReduceScatterV);
  const uint64_t sent = total_sent(comm, counts, Counts::one_per_rank);
  return launch_op(comm, stream, described(HCCL_DIAG_REDUCE_SCATTER_V, sent, type, reduce),
                   [&] { return real(send, counts, offsets, receive, count, type, reduce, comm, stream); });
}

HcclResult HcclScatter(void* send, void* receive, uint64_t count, uint32_t type, uint32_t root, HcclComm comm,
                       Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclScatter);
  return launch_op(comm, stream, described(HCCL_DIAG_SCATTER, count, type, no_reduce, root),
                   [&] { return real(send, receive, count, type, root, comm, stream); });
}

HcclResult HcclAlltoAll(void* send, uint64_t count, uint32_t type, void* receive, uint64_t receive_count,
                        uint32_t receive_type, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAlltoAll);
  return launch_op(comm, stream, described(HCCL_DIAG_ALL_TO_ALL, count, type),
                   [&] { return real(send, count, type, receive, receive_count, receive_type, comm, stream); });
}

HcclResult HcclAlltoAllV(void* send, const uint64_t* counts, const uint64_t* offsets, uint32_t type, void* receive,
                         const uint64_t* receive_counts, const uint64_t* receive_offsets, uint32_t receive_type,
                         HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAlltoAllV);
  return launch_op(
      comm, stream, described(HCCL_DIAG_ALL_TO_ALL_V, total_sent(comm, counts, Counts::one_per_rank), type), [&] {
        return real(send, counts, offsets, type, receive, receive_counts, receive_offsets, receive_type, comm, stream);
      });
}

HcclResult HcclAlltoAllVC(void* send, const uint64_t* matrix, uint32_t type, void* receive, uint32_t receive_type,
                          HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAlltoAllVC);
  return launch_op(comm, stream,
                   described(HCCL_DIAG_ALL_TO_ALL_VC, total_sent(comm, matrix, Counts::square_matrix), type),
                   [&] { return real(send, matrix, type, receive, receive_type, comm, stream); });
}

HcclResult HcclSend(void* buffer, uint64_t count, uint32_t type, uint32_t peer, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclSend);
  return launch_op(comm, stream, described(HCCL_DIAG_SEND, count, type, no_reduce, peer),
                   [&] { return real(buffer, count, type, peer, comm, stream); });
}

HcclResult HcclRecv(void* buffer, uint64_t count, uint32_t type, uint32_t peer, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclRecv);
  return launch_op(comm, stream, described(HCCL_DIAG_RECEIVE, count, type, no_reduce, peer),
                   [&] { return real(buffer, count, type, peer, comm, stream); });
}

HcclResult HcclBatchSendRecv(SendReceiveItem* items, uint32_t count, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclBatchSendRecv);
  const void* const call_site = __builtin_return_address(0);
  const auto describe = [&](Launch& launch) {
    for (const SendReceiveItem& item : std::span(items, items == nullptr ? 0 : count)) {
      const HcclDiagOpKind kind = item.is_receive != 0 ? HCCL_DIAG_RECEIVE : HCCL_DIAG_SEND;
      HcclDiagOp op = described(kind, item.count, item.type, no_reduce, item.peer);
      op.call_site = call_site;
      launch.add(comm, op);
    }
  };
  return launch_ops(comm, stream, true, describe, [&] { return real(items, count, comm, stream); });
}

HcclResult HcclBarrier(HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclBarrier);
  return launch_op(comm, stream, described(HCCL_DIAG_BARRIER, 0, HCCL_DIAG_OTHER_TYPE),
                   [&] { return real(comm, stream); });
}

HcclResult HcclGroupStart() {
  HCCL_DIAG_DECLARE_REAL(HcclGroupStart);
  WrappedCall call;
  const HcclResult result = call.forward([] { return real(); });
  if (result == HCCL_SUCCESS && call.is_outermost()) Group::start();
  return result;
}

HcclResult HcclGroupEnd() {
  HCCL_DIAG_DECLARE_REAL(HcclGroupEnd);
  return Group::end([] { return real(); });
}
}
#pragma GCC visibility pop
