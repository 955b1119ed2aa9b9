// The functions of <hccl_diag/task.h>.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "host/clock.hpp"
#include "host/comm_table.hpp"
#include "host/names.hpp"
#include "host/token.hpp"

using namespace hccl_diag;
using namespace hccl_diag::api;

namespace {

/// The array's stride is the size that its elements state.
const HcclDiagCcuDetail& ccu_detail_at(const HcclDiagTask& task, std::size_t index) {
  return *reinterpret_cast<const HcclDiagCcuDetail*>(reinterpret_cast<const char*>(task.ccu) + index * task.ccu->size);
}

HcclResult check_ccu_details(const HcclDiagTask& task) {
  if (const HcclResult wrong = check_struct(task.ccu)) return wrong;
  for (std::size_t index = 0; index < task.ccu_count; ++index) {
    if (ccu_detail_at(task, index).channel_count > HCCL_DIAG_CCU_CHANNELS) return HCCL_E_PARA;
  }
  return HCCL_SUCCESS;
}

CcuDetail ccu_detail_of(const HcclDiagCcuDetail& given) {
  CcuDetail detail{.bytes = given.bytes,
                   .name = intern_name(given.name),
                   .cke = given.cke,
                   .mask = given.mask,
                   .instruction = given.instruction,
                   .kind = given.kind <= HCCL_DIAG_CCU_GROUP ? static_cast<CcuKind>(given.kind) : CcuKind::other,
                   .die = given.die,
                   .mission = given.mission,
                   .reduce = given.reduce,
                   .input_type = given.input_type,
                   .output_type = given.output_type,
                   .channel_count = given.channel_count};
  std::copy_n(given.channels, given.channel_count, detail.channels.begin());
  std::copy_n(given.channel_peers, given.channel_count, detail.channel_peers.begin());
  return detail;
}

Time end_of(const HcclDiagTask& task) {
  return HCCL_DIAG_LIKELY((task.flags & HCCL_DIAG_TASK_ENDS_NOW) != 0) ? now() : task.end;
}

/// The message keeps the order of the caller's fields, so that most of them are copied together.
void describe(actors::TaskAdded& message, const HcclDiagTask& task, Time end) {
  using Message = actors::TaskAdded;
  static_assert(offsetof(Message, stream) == offsetof(HcclDiagTask, op) - offsetof(HcclDiagTask, begin));
  static_assert(offsetof(Message, flags) - offsetof(Message, type) ==
                offsetof(HcclDiagTask, flags) - offsetof(HcclDiagTask, type));
  static_assert(std::endian::native == std::endian::little && Message::on_main_stream == HCCL_DIAG_TASK_MAIN_STREAM);
  char* const to = reinterpret_cast<char*>(&message);
  const char* const from = reinterpret_cast<const char*>(&task);
  std::memcpy(to, from + offsetof(HcclDiagTask, begin), offsetof(Message, stream));
  message.end = end;
  message.stream = task.stream;
  message.id = task.id;
  // One word holds the type, the link and the flags. The peer overwrites its last byte.
  std::memcpy(to + offsetof(Message, type), from + offsetof(HcclDiagTask, type), sizeof(std::uint32_t));
  message.peer = task.peer;
}

HcclResult add_any_task(Communicator& comm, HcclComm handle, const HcclDiagTask& task, Time end) {
  if (const HcclResult wrong = task.ccu_count == 0 ? HCCL_SUCCESS : check_ccu_details(task)) return wrong;
  const std::size_t slots = 1 + task.ccu_count * actors::Calls::slots_for(sizeof(CcuDetail));
  return comm.call(handle, slots, [&](Communicator::Call& call) {
    actors::TaskAdded message{};
    describe(message, task, end);
    if ((task.flags & HCCL_DIAG_TASK_DPU_IDS) != 0) {
      message.stream = call.dpu_stream();
      message.id = call.next_dpu_task();
    }
    if (!call.admit(CaptureLevel::tasks)) return HCCL_SUCCESS;
    const OpId op = Token(task.op).op();
    call.post(message, op);
    for (std::size_t index = 0; index < task.ccu_count; ++index) {
      const CcuDetail detail = ccu_detail_of(ccu_detail_at(task, index));
      call.post(actors::CcuDetailAdded{}, op, {reinterpret_cast<const char*>(&detail), sizeof detail});
    }
    return HCCL_SUCCESS;
  });
}

[[gnu::noinline]] HcclResult add_task_the_long_way(HcclComm handle, const HcclDiagTask* task) {
  return with_communicator(handle, [&](Communicator& comm) {
    if (const HcclResult wrong = check_struct(task)) return wrong;
    if (task->type >= task_type_count) return HCCL_E_PARA;
    return add_any_task(comm, handle, *task, end_of(*task));
  });
}

}  // namespace

// Most calls are this one, and nearly all of those are a plain task that follows another call of its thread.
[[gnu::flatten]] HcclResult hccl_diag_add_task(HcclComm handle, const HcclDiagTask* task) {
  CommTable::Entry* const entry = comm_table.entry_for(handle);
  if (HCCL_DIAG_LIKELY(entry != nullptr && task != nullptr && task->size >= sizeof *task &&
                       task->type < task_type_count && (task->op | task->ccu_count) == 0 &&
                       (task->flags & HCCL_DIAG_TASK_DPU_IDS) == 0)) {
    const Time end = end_of(*task);
    if (entry->comm.try_add_task(handle, [&](actors::TaskAdded& message) { describe(message, *task, end); })) {
      return HCCL_SUCCESS;
    }
  }
  return add_task_the_long_way(handle, task);
}

HcclResult hccl_diag_report(HcclComm handle, const HcclDiagReport* report) {
  return with_communicator(handle, [&](Communicator& comm) {
    if (const HcclResult wrong = check_struct(report)) return wrong;
    if (report->kind < HCCL_DIAG_REPORT_TASKS || report->kind > HCCL_DIAG_REPORT_RESET) return HCCL_E_PARA;
    const bool is_kernel = report->kind == HCCL_DIAG_REPORT_KERNEL;
    if (is_kernel && report->name == nullptr) return HCCL_E_PTR;

    const actors::PartReported part{.begin = report->begin,
                                    .end = now(),
                                    .name = is_kernel ? intern_name(report->name) : NameId::none,
                                    .thread = report->thread != 0 ? report->thread : this_thread_id(),
                                    .part = static_cast<actors::PartReported::Part>(report->kind),
                                    .cached = (report->flags & HCCL_DIAG_REPORT_CACHED) != 0,
                                    .host_call = (report->flags & HCCL_DIAG_REPORT_HOST_API) != 0};
    return comm.call(handle, 1, [&](Communicator::Call& call) {
      if (call.admit(CaptureLevel::ops)) call.post(part);
      return HCCL_SUCCESS;
    });
  });
}
