#include "host/observe.hpp"

#include <cstring>

#include "host/ascend_runtime.hpp"
#include "host/clock.hpp"
#include "host/comm_table.hpp"
#include "host/observed_comms.hpp"
#include "host/op_info.hpp"
#include "host/token.hpp"
#include "support/loaded_library.hpp"

namespace hccl_diag::api::observe {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

[[gnu::noinline]] HcclResult result_for_unknown(const char* name) {
  if (name == nullptr || std::strcmp(name, "hccl_world_group") == 0) return HCCL_E_PTR;
  return *name == '\0' || strnlen(name, max_comm_name + 1) > max_comm_name ? HCCL_E_PARA : HCCL_E_NOT_FOUND;
}

/// Runs `record(ObservedComm&, Communicator& twin, HcclComm twins_handle)` if HCCL took the call and we are
/// capturing. Returns HCCL's result.
template <class Name>
HcclResult after_forwarding(HcclResult result, const RealHccl& real, Name comm, auto&& record) {
  if (result != HCCL_SUCCESS || !real.is_observed || comm == nullptr) return result;
  try {
    ObservedComm* const observed = observed_comms.get().find_or_discover(comm);
    if (observed == nullptr) return HCCL_SUCCESS;
    HcclComm handle = observed->target();
    record(*observed, comm_table.entry_for(handle)->comm, handle);
  } catch (const std::exception&) {
    // Nothing may throw into the job. `guarded` is not used here, because gcc would not inline through it.
  }
  return HCCL_SUCCESS;
}

HcclResult record_registration(ObservedComm& observed, Communicator& twin, HcclComm handle, const HcclDfxOpInfo& info) {
  Op op = op_of(info, twin.recent_names());
  const OpId launching = Token(observed.launching.load(relaxed)).op();
  if (!launching) {
    // HCCL has just read its clock, except on a communicator that it does not profile.
    if (!observed.has_our_clock.load(relaxed) || op.begin < observed.latest_report.load(relaxed)) op.begin = now();
    const HcclResult result = twin.begin(handle, op, false);
    observed.registered.store(op.id.token, relaxed);
    return result;
  }
  // HCCL launches the calls of a group as it sees fit, so there is no telling which of them this is.
  if (observed.launching_several.load(relaxed)) return HCCL_SUCCESS;
  return twin.call(handle, 1, [&](Communicator::Call& call) {
    if (call.admit(CaptureLevel::ops, false)) call.post(OpDetail{launching, op.algorithm, op.mode, op.engine});
    return HCCL_SUCCESS;
  });
}

HcclResult record_report(ObservedComm& observed, Communicator& twin, HcclComm handle) {
  const OpId op{observed.registered.load(relaxed)};
  if (!op) return HCCL_SUCCESS;
  const Time time = now();
  observed.registered.store(0, relaxed);
  observed.latest_report.store(time, relaxed);
  if (twin.try_mark(handle, op, Mark::launched, time)) return HCCL_SUCCESS;
  return hccl_diag_op_mark(handle, op.token, HCCL_DIAG_LAUNCHED);
}

[[gnu::noinline]] HcclResult post_kernel(Communicator& twin, HcclComm handle, actors::KernelLaunched kernel) {
  return twin.call(handle, 1, [&](Communicator::Call& call) {
    if (call.admit(CaptureLevel::tasks, false)) call.post(kernel);
    return HCCL_SUCCESS;
  });
}

HcclResult record_kernel(const ObservedComm& observed, Communicator& twin, HcclComm handle, Time begin, TaskType type,
                         const char* name) {
  const Time end = now();
  const LastTask last = last_task().value_or(LastTask());
  const bool is_comparable =
      observed.has_our_clock.load(relaxed) && observed.discovered.load(relaxed) <= begin && begin <= end;
  const NameId name_id = twin.recent_names().kernel(name);
  const auto kernel = [&] {
    return actors::KernelLaunched{is_comparable ? begin : end, end, name_id, last.stream, last.task, type, true};
  };
  const auto fill = [&](actors::KernelLaunched& message) { message = kernel(); };
  if (twin.try_add_task<actors::KernelLaunched>(handle, fill)) return HCCL_SUCCESS;
  return post_kernel(twin, handle, kernel());
}

enum class Unknown { discover, refuse };

/// Runs `action(ObservedComm&)` for a call of our own API. Without a capture such a call succeeds and does nothing.
HcclResult with_observed(HcclComm comm, Unknown unknown, auto&& action) {
  if (comm == nullptr) return HCCL_E_PTR;
  const RealHccl& real = real_hccl();
  if (real.name_of == nullptr) return HCCL_E_PTR;
  if (!real.is_observed) return HCCL_SUCCESS;
  return guarded([&] {
    ObservedComms& comms = observed_comms.get();
    ObservedComm* const observed = unknown == Unknown::discover ? comms.find_or_discover(comm) : comms.find(comm);
    return observed == nullptr ? HCCL_E_PTR : action(*observed);
  });
}

void note_launching(ObservedComm& observed, HcclComm twin, HcclDiagToken token) {
  observed.launching_several.store(observed.launching.load(relaxed) != 0, relaxed);
  observed.launching.store(token, relaxed);
  observed.launching_on.store(twin, relaxed);
}

/// Returns the twin that has the op.
HcclComm note_launched(ObservedComm& observed, HcclDiagToken token) {
  if (observed.launching.load(relaxed) == token) {
    observed.launching.store(0, relaxed);
    observed.launching_on.store(observed.twin, relaxed);
  }
  return Token(token).is_captured() ? observed.twin_for(CommRole::captured).load() : observed.twin.load();
}

/// A communicator that stands for a creation has only this op.
constexpr HcclDiagToken creation_op = OpId::collective(1).token;

}  // namespace

[[gnu::flatten]] HcclResult register_op(char* comm_name, HcclDfxOpInfo* info) {
  const RealHccl& real = real_hccl();
  if (real.register_op == nullptr) return result_for_unknown(comm_name);
  const char* const name = info == nullptr ? nullptr : comm_name;
  return after_forwarding(real.register_op(comm_name, info), real, name,
                          [&](ObservedComm& observed, Communicator& twin, HcclComm handle) {
                            return record_registration(observed, twin, handle, *info);
                          });
}

[[gnu::flatten]] HcclResult report_op(HcclComm comm, Time begin) {
  const RealHccl& real = real_hccl();
  if (real.report_op == nullptr) return HCCL_E_PTR;
  return after_forwarding(real.report_op(comm, begin), real, comm,
                          [](ObservedComm& observed, Communicator& twin, HcclComm handle) {
                            return record_report(observed, twin, handle);
                          });
}

[[gnu::flatten]] HcclResult report_aicpu_kernel(HcclComm comm, Time begin, char* name) {
  const RealHccl& real = real_hccl();
  if (real.report_aicpu_kernel == nullptr) return HCCL_E_PTR;
  const HcclResult result = real.report_aicpu_kernel(comm, begin, name);
  return after_forwarding(result, real, comm, [&](ObservedComm& observed, Communicator& twin, HcclComm handle) {
    return record_kernel(observed, twin, handle, begin, TaskType::aicpu_kernel, name);
  });
}

[[gnu::flatten]] HcclResult report_aiv_kernel(HcclComm comm, Time begin) {
  const RealHccl& real = real_hccl();
  if (real.report_aiv_kernel == nullptr) return HCCL_E_PTR;
  return after_forwarding(real.report_aiv_kernel(comm, begin), real, comm,
                          [&](ObservedComm& observed, Communicator& twin, HcclComm handle) {
                            return record_kernel(observed, twin, handle, begin, TaskType::aiv, nullptr);
                          });
}

HcclResult begin_op(HcclComm comm, const HcclDiagOp* op, HcclDiagToken* token) {
  return with_observed(comm, Unknown::discover, [&](ObservedComm& observed) {
    HcclComm twin = observed.twin;
    const HcclResult result = hccl_diag_op_begin(twin, op, token);
    if (result == HCCL_SUCCESS) note_launching(observed, twin, *token);
    return result;
  });
}

HcclResult mark_op(HcclComm comm, HcclDiagToken token, std::uint32_t mark) {
  return with_observed(comm, Unknown::refuse, [&](ObservedComm& observed) {
    return hccl_diag_op_mark(note_launched(observed, token), token, mark);
  });
}

HcclResult end_op(HcclComm comm, HcclDiagToken token, const HcclDiagOpEnd* end) {
  return with_observed(comm, Unknown::refuse, [&](ObservedComm& observed) {
    return hccl_diag_op_end(note_launched(observed, token), token, end);
  });
}

HcclResult step(HcclComm comm, std::uint64_t number) {
  return with_observed(comm, Unknown::discover,
                       [&](ObservedComm& observed) { return hccl_diag_step(observed.twin, number); });
}

HcclResult get_rank(HcclComm comm, std::uint32_t* rank, std::uint32_t* rank_count) {
  if (comm != nullptr && real_hccl().name_of != nullptr && !real_hccl().is_observed) return HCCL_E_UNAVAIL;
  return with_observed(comm, Unknown::discover,
                       [&](ObservedComm& observed) { return hccl_diag_comm_rank(observed.twin, rank, rank_count); });
}

HcclResult launch_op(HcclComm comm, const HcclDiagOp* op, HcclDiagLaunch& launch) {
  // A graph may outlive the communicators of its ops.
  const bool is_replay = launch.mode == HCCL_DIAG_LAUNCH_REPLAY;
  return with_observed(comm, is_replay ? Unknown::refuse : Unknown::discover, [&](ObservedComm& observed) {
    HcclComm twin = observed.twin;
    if (launch.mode != HCCL_DIAG_LAUNCH_EAGER) {
      twin = observed_comms.get().open_twin(observed, is_replay ? CommRole::replays : CommRole::captured);
    }
    const HcclResult result = hccl_diag_op_launch(twin, op, &launch);
    if (result != HCCL_SUCCESS || is_replay) return result;
    if (launch.mode == HCCL_DIAG_LAUNCH_CAPTURED) launch.token = Token(launch.token).as_captured().bits();
    note_launching(observed, twin, launch.token);
    return result;
  });
}

HcclResult note(HcclComm comm, std::uint32_t kind, std::int32_t code) {
  return with_observed(comm, Unknown::discover, [&](ObservedComm& observed) {
    if (kind != HCCL_DIAG_NOTE_RESUMED) return hccl_diag_card_note(observed.twin, kind, code);
    for (HcclComm twin : {observed.twin.load(), observed.twin_for(CommRole::replays).load()}) {
      if (twin != nullptr) hccl_diag_card_note(twin, kind, code);
    }
    observed_comms.get().reopen(comm);
    return HCCL_SUCCESS;
  });
}

HcclResult begin_creation(const HcclDiagCreation& creation, HcclComm& pending) {
  if (!real_hccl().is_observed) return HCCL_SUCCESS;
  pending = observed_comms.get().open_creation(creation);
  if (pending == nullptr) return HCCL_SUCCESS;
  HcclDiagOp op = HCCL_DIAG_OP_INIT;
  op.kind = HCCL_DIAG_COMM_INIT_OP;
  op.flags = HCCL_DIAG_OP_BLOCKING;
  op.call_site = creation.call_site;
  HcclDiagToken token = 0;
  return hccl_diag_op_begin(pending, &op, &token);
}

HcclResult end_creation(HcclComm pending, HcclComm made) {
  if (pending == nullptr) return HCCL_SUCCESS;
  if (!CommTable::is_ours(pending)) return HCCL_E_PTR;
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  if (made == nullptr) end.outcome = HCCL_DIAG_FAILED;
  const HcclResult result = hccl_diag_op_end(pending, creation_op, &end);
  observed_comms.get().close_creation(pending, made);
  return result;
}

HcclComm comm_on_this_card() {
  const ObservedComms* const comms = observed_comms.find();
  return comms == nullptr ? nullptr : comms->twin_on_this_device();
}

}  // namespace hccl_diag::api::observe

using namespace hccl_diag;
using namespace hccl_diag::api;

/// Only newer releases of HCCL tell us of a destruction themselves. Without either, a communicator that got the same
/// address or name would be taken for the old one.
extern "C" HCCL_DIAG_EXPORT HcclResult HcclCommDestroy(HcclComm comm) {
  auto* destroy = real_hccl().destroy;
  if (destroy == nullptr && !LoadedLibrary::next().bind(destroy, "HcclCommDestroy")) return HCCL_E_NOT_SUPPORT;
  ObservedComms* const comms = observed_comms.find();
  if (comms == nullptr) return destroy(comm);

  const ObservedComm* const observed = comms->find(comm);
  HcclComm twin = observed == nullptr ? nullptr : observed->twin.load();
  const HcclResult result = destroy(comm);
  if (result != HCCL_SUCCESS) return result;
  return guarded([&] {
    comms->retire(comm, twin);
    return HCCL_SUCCESS;
  });
}
