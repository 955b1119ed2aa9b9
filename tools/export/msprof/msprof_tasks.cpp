#include <cctype>

#include "backends/profapi/wire/host_payloads.hpp"
#include "backends/profapi/wire/names.hpp"
#include "export/msprof/msprof_plan.hpp"
#include "export/task_roles.hpp"

namespace hccl_diag::collectives {
namespace {

namespace runtime_type {
constexpr RuntimeTaskType copy{5, "MEMCPY_ASYNC", 11};
constexpr RuntimeTaskType reduce{92, "REDUCE_ASYNC_V2", 11};
constexpr RuntimeTaskType wait{14, "NOTIFY_WAIT", 7};
constexpr RuntimeTaskType record{15, "NOTIFY_RECORD", 6};
constexpr RuntimeTaskType send{16, "RDMA_SEND", 8};
/// This type is our own. Under the runtime's names for kernels, msprof would count the tasks as computation.
constexpr RuntimeTaskType other{1000, "HCCL_TASK", 8};
}  // namespace runtime_type

constexpr std::uint32_t sdma_transport = 0;
constexpr std::uint32_t rdma_transport = 1;

bool is_reduction(TaskType type) {
  using enum TaskType;
  return type == reduce_inline || type == ub_reduce_inline || type == write_reduce_with_notify;
}

bool msprof_names(Link link) {
  using enum Link;
  return link == on_chip || link == hccs || link == hccs_switch || link == pcie || link == sio;
}

MsprofTaskKind rdma_kind(const Task& task, RdmaType type) {
  return {.name = name_of(TaskType::rdma),
          .runtime = runtime_type::send,
          .transport = rdma_transport,
          .rdma_type = type,
          .link = task.link == Link::standard_roce ? task.link : Link::roce,
          .link_is_substituted = task.type != TaskType::rdma && task.link >= Link::ub};
}

MsprofTaskKind sdma_kind(const Task& task) {
  const bool reduces = is_reduction(task.type);
  return {.name = name_of(reduces ? TaskType::reduce_inline : TaskType::sdma),
          .runtime = reduces ? runtime_type::reduce : runtime_type::copy,
          .transport = sdma_transport,
          .link = msprof_names(task.link) ? task.link : Link::hccs,
          .link_is_substituted = !msprof_names(task.link)};
}

MsprofTaskKind local_kind(std::string_view name, const RuntimeTaskType& runtime) {
  return {.name = name, .runtime = runtime, .transport = profapi::transport::local};
}

}  // namespace

std::string msprof_op_name(OpKind kind) {
  if (profapi::op_index(kind) != profapi::invalid_op_index) return std::string(profapi::api_name(kind));
  std::string name(name_of(kind));
  name[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(name[0])));
  return "hcom_" + name + "_";
}

MsprofTaskKind msprof_kind_of(const Task& task, bool over_rdma) {
  if (is_wait(task)) return local_kind(name_of(TaskType::notify_wait), runtime_type::wait);
  if (is_transfer(task)) {
    return over_rdma || task.link == Link::uboe ? rdma_kind(task, RdmaType::payload) : sdma_kind(task);
  }
  if (task.type == TaskType::rdma) return rdma_kind(task, RdmaType::notify);
  return local_kind(name_of(task.type),
                    task.type == TaskType::notify_record ? runtime_type::record : runtime_type::other);
}

MsprofTaskKind msprof_padding_kind() { return local_kind("RDMA_Padding", runtime_type::other); }

}  // namespace hccl_diag::collectives
