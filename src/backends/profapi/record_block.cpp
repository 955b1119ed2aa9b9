#include "backends/profapi/record_block.hpp"

namespace hccl_diag::profapi {

void RecordBlock::clear() {
  tasks_used_ = others_used_ = 0;
  missing_.clear();
  to_cache_.clear();
  runs_.clear();
}

void RecordBlock::reset(std::uint32_t epoch, const std::shared_ptr<KnownIds>& known_ids) {
  clear();
  epoch_ = epoch;
  known_ids_ = known_ids;
}

std::size_t RecordBlock::count_to_send() const {
  std::size_t total = 0;
  for_each_run([&](Format, const auto* first, const auto* end) { total += static_cast<std::size_t>(end - first); });
  return total;
}

std::size_t RecordBlock::allocated_bytes() const {
  return tasks_.size() * sizeof(TaskRecord) + others_.size() + to_cache_.capacity() * sizeof(ProfilerRecord);
}

void RecordBlock::note_missing(const void* field, StringKey key) {
  const auto offset_in = [&](bool tasks) {
    return reinterpret_cast<std::uintptr_t>(field) - reinterpret_cast<std::uintptr_t>(storage(tasks));
  };
  const bool in_tasks = offset_in(true) < tasks_.size() * sizeof(TaskRecord);
  missing_.push_back({offset_in(in_tasks), key, in_tasks});
}

void RecordBlock::grow_tasks(std::size_t bytes) { tasks_.resize((tasks_used_ + bytes) / sizeof(TaskRecord)); }

void RecordBlock::grow_others(std::size_t bytes) { others_.resize(others_used_ + bytes); }

}  // namespace hccl_diag::profapi
