// HCCL's collective, send and receive calls. Each is described, passed on unchanged, and its result returned.
#include <numeric>

#include "adapters/hccl/launch.hpp"
#include "events/op.hpp"

using hccl_diag::wrapper::Launch;
using hccl_diag::wrapper::SendReceiveItem;
using hccl_diag::wrapper::Stream;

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

/// All that this rank sends. 0 where HCCL is about to refuse the call.
uint64_t total_sent(HcclComm comm, const uint64_t* counts, Counts layout) {
  uint32_t rank = 0;
  uint32_t size = 0;
  if (counts == nullptr || hccl_diag_comm_rank(comm, &rank, &size) != HCCL_SUCCESS) return 0;
  if (layout == Counts::square_matrix) counts += uint64_t{rank} * size;
  return std::accumulate(counts, counts + size, uint64_t{0});
}

/// Adds up the items, sends and receives alike. A batch of mixed types has none.
void add_items(HcclDiagOp& op, const SendReceiveItem* items, uint32_t count) {
  for (uint32_t i = 0; items != nullptr && i < count; ++i) {
    op.count += items[i].count;
    op.bytes += items[i].count * size_of(hccl_diag::saturated<hccl_diag::DataType>(items[i].type));
    op.data_type = i == 0 || op.data_type == items[i].type ? items[i].type : uint32_t{HCCL_DIAG_OTHER_TYPE};
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

HcclResult HcclAllReduce(void* send, void* receive, uint64_t count, uint32_t type, uint32_t reduce, HcclComm comm,
                         Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAllReduce);
  Launch launch(comm, stream, described(HCCL_DIAG_ALL_REDUCE, count, type, reduce));
  return launch.finish(real(send, receive, count, type, reduce, comm, stream));
}

HcclResult HcclReduce(void* send, void* receive, uint64_t count, uint32_t type, uint32_t reduce, uint32_t root,
                      HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclReduce);
  Launch launch(comm, stream, described(HCCL_DIAG_REDUCE, count, type, reduce, root));
  return launch.finish(real(send, receive, count, type, reduce, root, comm, stream));
}

HcclResult HcclBroadcast(void* buffer, uint64_t count, uint32_t type, uint32_t root, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclBroadcast);
  Launch launch(comm, stream, described(HCCL_DIAG_BROADCAST, count, type, no_reduce, root));
  return launch.finish(real(buffer, count, type, root, comm, stream));
}

HcclResult HcclAllGather(void* send, void* receive, uint64_t count, uint32_t type, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAllGather);
  Launch launch(comm, stream, described(HCCL_DIAG_ALL_GATHER, count, type));
  return launch.finish(real(send, receive, count, type, comm, stream));
}

HcclResult HcclAllGatherV(void* send, uint64_t count, void* receive, const uint64_t* counts, const uint64_t* offsets,
                          uint32_t type, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAllGatherV);
  Launch launch(comm, stream, described(HCCL_DIAG_ALL_GATHER_V, count, type));
  return launch.finish(real(send, count, receive, counts, offsets, type, comm, stream));
}

HcclResult HcclReduceScatter(void* send, void* receive, uint64_t count, uint32_t type, uint32_t reduce, HcclComm comm,
                             Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclReduceScatter);
  Launch launch(comm, stream, described(HCCL_DIAG_REDUCE_SCATTER, count, type, reduce));
  return launch.finish(real(send, receive, count, type, reduce, comm, stream));
}

HcclResult HcclReduceScatterV(void* send, const uint64_t* counts, const uint64_t* offsets, void* receive,
                              uint64_t count, uint32_t type, uint32_t reduce, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclReduceScatterV);
  const uint64_t sent = total_sent(comm, counts, Counts::one_per_rank);
  Launch launch(comm, stream, described(HCCL_DIAG_REDUCE_SCATTER_V, sent, type, reduce));
  return launch.finish(real(send, counts, offsets, receive, count, type, reduce, comm, stream));
}

HcclResult HcclScatter(void* send, void* receive, uint64_t count, uint32_t type, uint32_t root, HcclComm comm,
                       Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclScatter);
  Launch launch(comm, stream, described(HCCL_DIAG_SCATTER, count, type, no_reduce, root));
  return launch.finish(real(send, receive, count, type, root, comm, stream));
}

HcclResult HcclAlltoAll(void* send, uint64_t count, uint32_t type, void* receive, uint64_t receive_count,
                        uint32_t receive_type, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAlltoAll);
  Launch launch(comm, stream, described(HCCL_DIAG_ALL_TO_ALL, count, type));
  return launch.finish(real(send, count, type, receive, receive_count, receive_type, comm, stream));
}

HcclResult HcclAlltoAllV(void* send, const uint64_t* counts, const uint64_t* offsets, uint32_t type, void* receive,
                         const uint64_t* receive_counts, const uint64_t* receive_offsets, uint32_t receive_type,
                         HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAlltoAllV);
  Launch launch(comm, stream, described(HCCL_DIAG_ALL_TO_ALL_V, total_sent(comm, counts, Counts::one_per_rank), type));
  return launch.finish(
      real(send, counts, offsets, type, receive, receive_counts, receive_offsets, receive_type, comm, stream));
}

HcclResult HcclAlltoAllVC(void* send, const uint64_t* matrix, uint32_t type, void* receive, uint32_t receive_type,
                          HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclAlltoAllVC);
  Launch launch(comm, stream,
                described(HCCL_DIAG_ALL_TO_ALL_VC, total_sent(comm, matrix, Counts::square_matrix), type));
  return launch.finish(real(send, matrix, type, receive, receive_type, comm, stream));
}

HcclResult HcclSend(void* buffer, uint64_t count, uint32_t type, uint32_t peer, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclSend);
  Launch launch(comm, stream, described(HCCL_DIAG_SEND, count, type, no_reduce, peer));
  return launch.finish(real(buffer, count, type, peer, comm, stream));
}

HcclResult HcclRecv(void* buffer, uint64_t count, uint32_t type, uint32_t peer, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclRecv);
  Launch launch(comm, stream, described(HCCL_DIAG_RECEIVE, count, type, no_reduce, peer));
  return launch.finish(real(buffer, count, type, peer, comm, stream));
}

HcclResult HcclBatchSendRecv(SendReceiveItem* items, uint32_t count, HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclBatchSendRecv);
  HcclDiagOp op = described(HCCL_DIAG_BATCH_SEND_RECEIVE, 0, HCCL_DIAG_OTHER_TYPE);
  add_items(op, items, count);
  Launch launch(comm, stream, op);
  return launch.finish(real(items, count, comm, stream));
}

HcclResult HcclBarrier(HcclComm comm, Stream stream) {
  HCCL_DIAG_DECLARE_REAL(HcclBarrier);
  Launch launch(comm, stream, described(HCCL_DIAG_BARRIER, 0, HCCL_DIAG_OTHER_TYPE));
  return launch.finish(real(comm, stream));
}

HcclResult HcclGroupStart() {
  HCCL_DIAG_DECLARE_REAL(HcclGroupStart);
  const HcclResult result = real();
  if (result == HCCL_SUCCESS) hccl_diag::wrapper::start_group();
  return result;
}

HcclResult HcclGroupEnd() {
  HCCL_DIAG_DECLARE_REAL(HcclGroupEnd);
  return hccl_diag::wrapper::end_group([] { return real(); });
}
}
#pragma GCC visibility pop
