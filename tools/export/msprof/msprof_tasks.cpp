#include "export/msprof/msprof_tasks.hpp"

#include "backends/profapi/wire/host_payloads.hpp"

namespace hccl_diag::collectives {

MsprofTaskKind msprof_kind_of(const Task& task) {
  constexpr RuntimeTaskType copy{5, "MEMCPY_ASYNC", 11};
  constexpr RuntimeTaskType reduce{92, "REDUCE_ASYNC_V2", 11};
  constexpr RuntimeTaskType wait{14, "NOTIFY_WAIT", 7};
  constexpr RuntimeTaskType record{15, "NOTIFY_RECORD", 6};
  constexpr RuntimeTaskType send{16, "RDMA_SEND", 8};
  // Ours. Under the runtime's names for kernels, msprof would count them as computation.
  constexpr RuntimeTaskType other{1000, "HCCL_TASK", 8};

  constexpr std::uint32_t none = UINT32_MAX;
  constexpr std::uint32_t sdma = 0;
  constexpr std::uint32_t rdma = 1;
  constexpr std::uint32_t local = profapi::transport::local;
  constexpr std::uint32_t rdma_notify = 0;
  constexpr std::uint32_t rdma_payload = 1;
  constexpr std::uint64_t notify_bytes = 4;
  const std::uint32_t link = task.link < Link::unknown ? static_cast<std::uint32_t>(task.link) : none;

  switch (task.type) {
    case TaskType::sdma:
    case TaskType::ub:
    case TaskType::write_with_notify:
    case TaskType::dpu_write_with_notify:
      return {name_of(TaskType::sdma), copy, sdma, none, link};
    case TaskType::reduce_inline:
    case TaskType::ub_reduce_inline:
    case TaskType::write_reduce_with_notify:
      return {name_of(TaskType::reduce_inline), reduce, sdma, none, link};
    case TaskType::rdma:
      return {name_of(task.type), send, rdma, task.bytes > notify_bytes ? rdma_payload : rdma_notify, link};
    case TaskType::notify_wait:
    case TaskType::dpu_notify_wait:
      return {name_of(TaskType::notify_wait), wait, local, none, none};
    case TaskType::notify_record:
      return {name_of(task.type), record, local, none, none};
    default:
      return {name_of(task.type), other, local, none, none};
  }
}

}  // namespace hccl_diag::collectives
