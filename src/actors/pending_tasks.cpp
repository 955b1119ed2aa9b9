#include "actors/pending_tasks.hpp"

#include <algorithm>
#include <span>

#include "backends/profapi/encoder.hpp"

namespace hccl_diag::actors {

void PendingTasks::set_context(const RegisteredOp& op, std::uint32_t kernel_task) {
  if (open_group_.first_task != task_count_) closed_groups_.push_back(open_group_);
  open_group_ = {.first_task = task_count_,
                 .context = {kernel_task, op.kind, op.data_type},
                 .has_op = static_cast<bool>(op.id),
                 .in_graph = op.is_part_of_graph()};
}

void PendingTasks::grow() {
  storage_.resize(std::max<std::size_t>(2 * room_, 32));
  room_ = storage_.size();
}

// A detail follows its task in one call, so the task is in the open group unless it was lost to a fault.
void PendingTasks::add(const CcuDetail& detail) {
  if (open_group_.first_task == task_count_ || detail.kind == CcuKind::other) return;
  if (open_group_.first_task != task_count_ - 1) {
    closed_groups_.push_back(open_group_);
    open_group_.first_task = task_count_ - 1;
    open_group_.ccu_count = 0;
  }
  ccu_details_.push_back(detail);
  ++open_group_.ccu_count;
  ++ccu_count_;
}

// Calls `action(const Group&, tasks, CCU details)` for each group.
[[gnu::always_inline]] inline void PendingTasks::for_each_group(auto&& action) const {
  const CcuDetail* next_detail = ccu_details_.data();
  const std::size_t closed = closed_groups_.size();
  const auto group_at = [&](std::size_t index) { return index < closed ? &closed_groups_[index] : &open_group_; };
  for (std::size_t index = 0; index <= closed; ++index) {
    const Group& group = *group_at(index);
    const std::size_t end = index < closed ? group_at(index + 1)->first_task : task_count_;
    if (end == group.first_task) return;
    action(group, std::span(storage_.data() + group.first_task, storage_.data() + end),
           std::span(next_detail, group.ccu_count));
    next_detail += group.ccu_count;
  }
}

void PendingTasks::drain(const Drain& how, const CommInfo& comm, profapi::RecordBlock& out) {
  if (task_count_ == 0) return;
  encode(how, comm, out);
  if (how.caching != Caching::none) cache(how, out.to_cache());
  discard();
}

void PendingTasks::encode(const Drain& how, const CommInfo& comm, profapi::RecordBlock& out) const {
  const profapi::Encoder encoder(comm, how.thread, out);
  if (how.switches.has(Switches::task_spans)) encoder.encode_spans({storage_.data(), task_count_});
  for_each_group([&](const Group& group, std::span<const PackedTask> tasks, std::span<const CcuDetail> details) {
    if (!group.has_op) return;
    if (how.switches.has(Switches::ccu_details)) {
      for (const CcuDetail& detail : details) encoder.encode(CcuInfo{detail, how.now, tasks[0].stream, tasks[0].id});
    }
    if (how.switches.has(Switches::details)) encoder.encode_details(tasks, group.context);
  });
}

[[gnu::noinline]] void PendingTasks::cache(const Drain& how, std::vector<ProfilerRecord>& out) const {
  const auto is_cached = [&](const Group& group) { return how.caching == Caching::all || group.in_graph; };
  for_each_group([&](const Group& group, std::span<const PackedTask> tasks, std::span<const CcuDetail>) {
    if (!is_cached(group)) return;
    for (const PackedTask& task : tasks) {
      if (profapi::Encoder::has_span(task)) out.emplace_back(how.thread, TaskSpan::of(task));
    }
  });
  for_each_group([&](const Group& group, std::span<const PackedTask> tasks, std::span<const CcuDetail> details) {
    if (!is_cached(group) || !group.has_op) return;
    for (const CcuDetail& detail : details) {
      out.emplace_back(how.thread, CcuInfo{detail, how.now, tasks[0].stream, tasks[0].id});
    }
    for (const PackedTask& task : tasks) out.emplace_back(how.thread, TaskInfo{task, group.context});
  });
}

void PendingTasks::discard() {
  // One huge op should not keep its memory for the rest of the job.
  constexpr std::size_t kept_capacity = 512;
  task_count_ = ccu_count_ = 0;
  closed_groups_.clear();
  open_group_.first_task = open_group_.ccu_count = 0;
  ccu_details_.clear();
  if (room_ + ccu_details_.capacity() <= kept_capacity) return;
  storage_ = std::vector<PackedTask>();
  room_ = 0;
  closed_groups_.shrink_to_fit();
  ccu_details_.shrink_to_fit();
}

}  // namespace hccl_diag::actors
