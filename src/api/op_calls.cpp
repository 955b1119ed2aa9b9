// The functions of <hccl_diag/op.h>, and hccl_diag_op_launch.
#include "host/clock.hpp"
#include "host/comm_table.hpp"
#include "host/observe.hpp"
#include "host/token.hpp"

using namespace hccl_diag;
using namespace hccl_diag::api;

namespace {

HcclResult check_op(const HcclDiagOp* given) {
  if (const HcclResult wrong = check_struct(given)) return wrong;
  return given->kind == 0 || given->kind > UINT8_MAX ? HCCL_E_PARA : HCCL_SUCCESS;
}

[[gnu::always_inline]] inline Op op_described_by(const HcclDiagOp& given, Time begin) {
  const auto data_type = saturated<DataType>(given.data_type);
  return {.begin = begin,
          .count = given.count,
          .bytes = given.bytes != 0 ? given.bytes : given.count * size_of(data_type),
          .call_site = reinterpret_cast<std::uintptr_t>(given.call_site),
          .root = given.root,
          .peer = given.peer,
          .tag = given.tag,
          .kind = static_cast<OpKind>(given.kind),
          .data_type = data_type,
          .reduce = saturated<ReduceOp>(given.reduce),
          .blocking = (given.flags & HCCL_DIAG_OP_BLOCKING) != 0,
          .launch_only = (given.flags & HCCL_DIAG_OP_LAUNCH_ONLY) != 0};
}

/// Runs `action(Call&)` for a token that this communicator gave out.
HcclResult with_op(Communicator& comm, HcclComm handle, OpId op, auto&& action) {
  if (!op) return HCCL_SUCCESS;
  return comm.call(handle, 1, [&](Communicator::Call& call) {
    if (!call.numbering().has_issued(op)) return HCCL_E_PARA;
    action(call);
    return HCCL_SUCCESS;
  });
}

/// The n-th receive from a peer is paired with its n-th send, so only receives that take a message may count.
void count_receive(Token token, OpEnd& end, OpNumbering& numbering) {
  if (end.outcome == Outcome::cancelled) {
    if (token.receives_from_peer()) numbering.take_back_receive_from(end.peer);
  } else if (token.receives_from_anyone()) {
    end.pair_number = numbering.next_receive_from(end.peer);
  }
}

}  // namespace

HcclResult hccl_diag_op_begin(HcclComm handle, const HcclDiagOp* given, HcclDiagToken* token) {
  if (token == nullptr) return HCCL_E_PTR;
  *token = 0;
  if (!CommTable::is_ours(handle)) return observe::begin_op(handle, given, token);
  return with_communicator(handle, [&](Communicator& comm) {
    if (const HcclResult wrong = check_op(given)) return wrong;
    Op op = op_described_by(*given, now());
    const HcclResult result = comm.begin(handle, op, false);
    *token = Token(op).bits();
    return result;
  });
}

HcclResult hccl_diag_op_launch(HcclComm handle, const HcclDiagOp* given, HcclDiagLaunch* launch) {
  if (const HcclResult wrong = check_struct(launch)) return wrong;
  launch->recorded_on = nullptr;
  launch->token = 0;
  launch->is_followed = 0;
  if (launch->mode > HCCL_DIAG_LAUNCH_REPLAY || launch->stream > UINT8_MAX) return HCCL_E_PARA;
  if (!CommTable::is_ours(handle)) return observe::launch_op(handle, given, *launch);
  return with_communicator(handle, [&](Communicator& comm) {
    if (const HcclResult wrong = check_op(given)) return wrong;
    if (launch->begin == 0) launch->begin = now();
    const bool is_captured = launch->mode == HCCL_DIAG_LAUNCH_CAPTURED;
    Op op = op_described_by(*given, launch->begin);
    op.mode = is_captured ? OpMode::stream_capture : OpMode::eager;
    op.launch_only = !op.blocking;
    op.stream = static_cast<std::uint8_t>(launch->stream);
    const HcclResult result = comm.begin(handle, op, false, is_captured ? 0 : launch->follow_every);
    launch->recorded_on = handle;
    launch->token = Token(op).bits();
    launch->is_followed = op.on_card ? 1 : 0;
    return result;
  });
}

HcclResult hccl_diag_op_mark(HcclComm handle, HcclDiagToken token, uint32_t mark) {
  if (!CommTable::is_ours(handle)) return observe::mark_op(handle, token, mark);
  return with_communicator(handle, [&](Communicator& comm) {
    if (mark < HCCL_DIAG_LAUNCHED || mark > HCCL_DIAG_RESUMED) return HCCL_E_PARA;
    OpMark marked{.op = Token(token).op(), .time = now(), .mark = static_cast<Mark>(mark)};
    return with_op(comm, handle, marked.op, [&](Communicator::Call& call) {
      marked.thread = call.thread();
      call.ring().mark(marked.op, marked.mark, marked.time);
      if (call.admit(CaptureLevel::ops, false)) call.post(marked);
    });
  });
}

HcclResult hccl_diag_op_end(HcclComm handle, HcclDiagToken token, const HcclDiagOpEnd* given) {
  if (!CommTable::is_ours(handle)) return observe::end_op(handle, token, given);
  static constexpr HcclDiagOpEnd as_described = HCCL_DIAG_OP_END_INIT;
  if (given == nullptr) given = &as_described;
  return with_communicator(handle, [&](Communicator& comm) {
    if (const HcclResult wrong = check_struct(given)) return wrong;
    if (given->outcome > HCCL_DIAG_RELEASED) return HCCL_E_PARA;
    OpEnd end{.op = Token(token).op(),
              .time = now(),
              .bytes = given->bytes,
              .peer = given->peer,
              .tag = given->tag,
              .outcome = static_cast<Outcome>(given->outcome)};
    return with_op(comm, handle, end.op, [&](Communicator::Call& call) {
      count_receive(Token(token), end, call.numbering());
      call.ring().end(end);
      if (call.admit(CaptureLevel::ops, false)) call.post(end);
    });
  });
}

HcclResult hccl_diag_step(HcclComm handle, uint64_t number) {
  if (!CommTable::is_ours(handle)) return observe::step(handle, number);
  return with_communicator(handle, [&](Communicator& comm) {
    const Step step{number, now()};
    return comm.call(handle, 1, [&](Communicator::Call& call) {
      if (call.admit(CaptureLevel::ops, false)) call.post(step);
      return HCCL_SUCCESS;
    });
  });
}
