#include "actors/pending_tasks.hpp"

#include <span>

namespace hccl_diag::actors {

void PendingTasks::add(const CcuDetail& detail) {
  if (tasks_.empty() || detail.kind == CcuKind::other) return;
  ccu_details_.push_back(detail);
  ++tasks_.back().ccu_count;
  ++count_;
}

void PendingTasks::drain(const Drain& how, std::vector<ProfilerRecord>& out) {
  const auto append = [&, how](Switches::Group group, const Pending& pending, const auto& content) {
    const bool send = how.switches.has(group);
    const bool cache = how.caching == Caching::all || (how.caching == Caching::by_own_op && pending.in_graph);
    if (send || cache) out.emplace_back(ProfilerRecord::Routing{how.thread, how.switches.epoch, send, cache}, content);
  };

  for (const Pending& pending : tasks_) {
    const Task& task = pending.info.task;
    // An AICPU kernel got its span when it was launched.
    if (task.type == TaskType::aicpu_kernel) continue;
    append(Switches::task_spans, pending, TaskSpan{task.begin, task.end, task.type, task.main_stream});
  }

  const CcuDetail* next_detail = ccu_details_.data();
  for (const Pending& pending : tasks_) {
    const std::span<const CcuDetail> details(next_detail, pending.ccu_count);
    next_detail += details.size();
    if (!pending.has_op) continue;
    for (const CcuDetail& detail : details) {
      append(Switches::ccu_details, pending, CcuInfo{detail, how.now, pending.info.task.stream, pending.info.task.id});
    }
    append(Switches::details, pending, pending.info);
  }
  discard();
}

void PendingTasks::discard() {
  // One huge op should not keep its memory for the rest of the job.
  constexpr std::size_t kept_capacity = 256;
  count_ = 0;
  tasks_.clear();
  ccu_details_.clear();
  if (tasks_.capacity() > kept_capacity) tasks_.shrink_to_fit();
  if (ccu_details_.capacity() > kept_capacity) ccu_details_.shrink_to_fit();
}

}  // namespace hccl_diag::actors
