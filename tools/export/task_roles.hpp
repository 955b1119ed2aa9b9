// What a task does, as far as Ascend's tools tell tasks apart. Both exports for those tools ask here, so that they
// count the same bytes over the same links.
#pragma once

#include "job/job.hpp"

namespace hccl_diag::collectives {

inline bool is_wait(const Task& task) {
  return task.type == TaskType::notify_wait || task.type == TaskType::dpu_notify_wait;
}

/// Whether the task moves the op's data. An RDMA notification is a write like any other, and is
/// known only by its size.
inline bool is_transfer(const Task& task) {
  constexpr std::uint64_t notification_bytes = 4;
  switch (task.type) {
    case TaskType::sdma:
    case TaskType::ub:
    case TaskType::write_with_notify:
    case TaskType::dpu_write_with_notify:
    case TaskType::reduce_inline:
    case TaskType::ub_reduce_inline:
    case TaskType::write_reduce_with_notify:
      return true;
    case TaskType::notify_record:
    case TaskType::send_notify:
    case TaskType::dpu_inline_write:
    case TaskType::notify_wait:
    case TaskType::dpu_notify_wait:
      return false;
    default:
      return task.bytes != 0 && task.bytes != notification_bytes;
  }
}

/// Whether the task uses RDMA. A task that names no link does so if its peer is known to be on another host.
inline bool uses_rdma(const Task& task, const Job& job, const RankRecord& rank, const Membership& member) {
  if (task.type == TaskType::rdma || task.link == Link::roce || task.link == Link::standard_roce) return true;
  if (task.link != Link::unknown) return false;
  const RankRecord* peer = job.find_rank(job.communicator(member).global_rank(task.peer));
  return peer != nullptr && !peer->host.empty() && !rank.host.empty() && peer->host != rank.host;
}

}  // namespace hccl_diag::collectives
