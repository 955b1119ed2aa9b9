// The calls of <hccl_diag/device.h>.
#include <cstring>
#include <new>

#include "device/device_state.hpp"

using hccl_diag::device::Comm;
using hccl_diag::device::State;
using hccl_diag::device::TaskQueue;

namespace {

/// A later release's struct is longer, and its extra fields are ignored.
template <class Struct>
bool is_whole(const Struct& given) {
  return given.size >= sizeof(Struct);
}

template <class Work>
HcclResult unless_out_of_memory(Work work) noexcept {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return HCCL_E_MEMORY;
  }
}

}  // namespace

extern "C" {

HcclResult hccl_diag_device_set_adapter(const HcclDiagDeviceAdapter* adapter) {
  if (adapter == nullptr) return HCCL_E_PTR;
  if (!is_whole(*adapter) || adapter->chip < HCCL_DIAG_CHIP_910B || adapter->chip > HCCL_DIAG_CHIP_960) {
    return HCCL_E_PARA;
  }
  if (!adapter->current_comm || !adapter->notify_id || !adapter->next_task || !adapter->last_task) return HCCL_E_PTR;
  State::instance().adapter = *adapter;
  return HCCL_SUCCESS;
}

HcclResult hccl_diag_device_comm_create(const HcclDiagComm* description, HcclComm* comm) {
  if (description == nullptr || comm == nullptr) return HCCL_E_PTR;
  if (!is_whole(*description)) return HCCL_E_PARA;
  if (description->name == nullptr) return HCCL_E_PTR;
  const std::size_t length = strnlen(description->name, hccl_diag::max_comm_name + 1);
  if (length == 0 || length > hccl_diag::max_comm_name || description->rank >= description->rank_count) {
    return HCCL_E_PARA;
  }
  return unless_out_of_memory([&] {
    const auto created = State::instance().create(
        {.name = description->name, .rank = description->rank, .size = description->rank_count},
        (description->flags & HCCL_DIAG_COMM_LEGACY) != 0);
    if (!created) return HCCL_E_PROFILING;
    *comm = *created;
    return HCCL_SUCCESS;
  });
}

HcclResult hccl_diag_device_comm_destroy(HcclComm comm) {
  return State::instance().destroy(comm) ? HCCL_SUCCESS : HCCL_E_PTR;
}

HcclResult hccl_diag_device_add_thread(HcclComm comm, uint64_t thread) {
  Comm* found = State::instance().find(comm);
  if (found == nullptr || thread == 0) return HCCL_E_PTR;
  return unless_out_of_memory([&] {
    if (found->queue_of(thread) == nullptr) found->queues.emplace_back(thread);
    return HCCL_SUCCESS;
  });
}

HcclResult hccl_diag_device_add_task(HcclComm comm, uint64_t thread, const HcclDiagDeviceTask* task) {
  State& state = State::instance();
  Comm* found = state.find(comm);
  TaskQueue* queue = found == nullptr ? nullptr : found->queue_of(thread);
  if (queue == nullptr || task == nullptr) return HCCL_E_PTR;
  if (!is_whole(*task) || task->type >= hccl_diag::task_type_count) return HCCL_E_PARA;
  state.add_task(*found, *queue,
                 {.source = task->source,
                  .destination = task->destination,
                  .bytes = task->bytes,
                  .notify = task->notify,
                  .stream = task->stream,
                  .id = task->id,
                  .peer = task->peer,
                  .type = static_cast<hccl_diag::TaskType>(task->type),
                  .link = static_cast<hccl_diag::Link>(task->link),
                  .transport = task->transport,
                  .reduce = static_cast<hccl_diag::ReduceOp>(task->reduce)});
  return HCCL_SUCCESS;
}

HcclResult hccl_diag_device_report_tasks(HcclComm comm) {
  Comm* found = State::instance().find(comm);
  if (found == nullptr) return HCCL_E_PTR;
  State::instance().report_tasks(*found);
  return HCCL_SUCCESS;
}

HcclResult hccl_diag_device_poll() {
  State::instance().poll();
  return HCCL_SUCCESS;
}

HcclResult hccl_diag_device_describe_task(HcclComm comm, uint32_t stream, uint32_t id, char* text, size_t size) {
  const Comm* found = State::instance().find(comm);
  if (found == nullptr || text == nullptr) return HCCL_E_PTR;
  if (size == 0) return HCCL_E_PARA;
  *text = '\0';
  for (const TaskQueue& queue : found->queues) {
    const TaskQueue::Entry* entry = queue.find(stream, id);
    if (entry && found->op_infos && found->op_infos->describe(entry->op_info, {text, size})) return HCCL_SUCCESS;
  }
  return HCCL_E_NOT_FOUND;
}

HcclResult hccl_diag_device_get_loss(HcclDiagLoss* loss) {
  if (loss == nullptr) return HCCL_E_PTR;
  if (!is_whole(*loss)) return HCCL_E_PARA;
  *loss = {.size = loss->size, .refused_records = State::instance().refused_records()};
  return HCCL_SUCCESS;
}
}
