// The functions of <hccl_diag/card.h>, but for hccl_diag_op_launch.
#include "host/clock.hpp"
#include "host/library.hpp"
#include "host/observe.hpp"
#include "host/token.hpp"

using namespace hccl_diag;
using namespace hccl_diag::api;

namespace {

/// Stores `event` in the crash ring, and posts it.
template <class Happening>
HcclResult note_and_post(HcclComm handle, Happening event) {
  return with_communicator(handle, [&](Communicator& comm) {
    return comm.call(handle, 1, [&](Communicator::Call& call) {
      if constexpr (requires { event.op; }) {
        if (!call.numbering().has_issued(event.op)) return HCCL_E_PARA;
      }
      call.ring().note(event);
      if (call.admit(CaptureLevel::ops, false)) call.post(event);
      return HCCL_SUCCESS;
    });
  });
}

HcclResult check_span(const HcclDiagSpan* span) {
  if (const HcclResult wrong = check_struct(span)) return wrong;
  return span->activity == HCCL_DIAG_CARD_WAIT || span->activity == HCCL_DIAG_GRAPH_LAUNCH ? HCCL_SUCCESS : HCCL_E_PARA;
}

HcclResult post_span(const HcclDiagSpan& span, Time end, bool is_open) {
  return note_and_post(span.comm,
                       HostSpan{span.begin, end, this_thread_id(), static_cast<HostActivity>(span.activity), is_open});
}

}  // namespace

HcclResult hccl_diag_op_on_card(HcclComm handle, HcclDiagToken token, const HcclDiagCardTime* given) {
  if (const HcclResult wrong = check_struct(given)) return wrong;
  if (given->stage < HCCL_DIAG_CARD_ARRIVED || given->stage > HCCL_DIAG_CARD_ENDED || given->stream > UINT8_MAX) {
    return HCCL_E_PARA;
  }
  if (token == 0) return HCCL_SUCCESS;
  const Time time = given->seen != 0 ? given->seen : now();
  return note_and_post(handle, CardTime{.op = Token(token).op(),
                                        .time = time,
                                        .not_before = given->not_before != 0 ? given->not_before : time,
                                        .card_ns = given->card_ns,
                                        .clock = given->clock,
                                        .stream = static_cast<std::uint8_t>(given->stream),
                                        .stage = static_cast<CardStage>(given->stage)});
}

HcclResult hccl_diag_card_note(HcclComm handle, uint32_t note, int32_t code) {
  if (note == 0 || note > card_note_kinds) return HCCL_E_PARA;
  if (!CommTable::is_ours(handle)) return observe::note(handle, note, code);
  return note_and_post(handle, CardNote{now(), code, static_cast<CardNoteKind>(note)});
}

HcclResult hccl_diag_span_begin(HcclDiagSpan* span) {
  if (const HcclResult wrong = check_span(span)) return wrong;
  if (span->comm == nullptr) span->comm = observe::comm_on_this_card();
  if (span->comm == nullptr) return HCCL_SUCCESS;
  span->begin = now();
  return post_span(*span, span->begin, true);
}

HcclResult hccl_diag_span_end(const HcclDiagSpan* span) {
  if (const HcclResult wrong = check_span(span)) return wrong;
  return span->comm == nullptr ? HCCL_SUCCESS : post_span(*span, now(), false);
}

HcclResult hccl_diag_creation_begin(const HcclDiagCreation* creation, HcclComm* pending) {
  if (pending == nullptr) return HCCL_E_PTR;
  *pending = nullptr;
  if (const HcclResult wrong = check_struct(creation)) return wrong;
  if (creation->rank == no_rank || (creation->rank_count != 0 && creation->rank >= creation->rank_count)) {
    return HCCL_E_PARA;
  }
  return guarded([&] { return observe::begin_creation(*creation, *pending); });
}

HcclResult hccl_diag_creation_end(HcclComm pending, HcclComm made) {
  return guarded([&] { return observe::end_creation(pending, made); });
}

HcclResult hccl_diag_add_cost(uint64_t call_ns, uint64_t thread_ns) {
  if (Library* const current = library.find()) current->recorder().add_cost(call_ns, thread_ns);
  return HCCL_SUCCESS;
}
