#pragma once

#include <cstddef>
#include <vector>

#include "actors/calls.hpp"
#include "backends/profapi/record_block.hpp"
#include "events/comm.hpp"

namespace hccl_diag::actors {

/// One communicator's tasks past the position that msprof has been told of. They lie in one queue, in the order of
/// their calls: that keeps each stream's order, and a stream with nothing pending costs nothing.
class PendingTasks {
 public:
  /// A communicator that never reports an op is drained at this many tasks and CCU details.
  static constexpr std::size_t limit = 8192;

  enum class Caching { none, all, by_own_op };

  struct Drain {
    Switches switches;
    ThreadId thread;
    Time now;
    Caching caching;
  };

  /// Sets the op and the last AICPU kernel of the tasks that follow.
  void set_context(const RegisteredOp& op, std::uint32_t kernel_task);

  [[gnu::always_inline]] void add(const PackedTask& task) {
    if (task_count_ == room_) [[unlikely]] {
      grow();
    }
    storage_[task_count_++] = task;
  }

  /// Attaches it to the task added last.
  void add(const CcuDetail& detail);

  bool is_full() const { return task_count_ + ccu_count_ >= limit; }

  /// Moves the position to the end, appending all the tasks' spans and then all their details.
  void drain(const Drain& how, const CommInfo& comm, profapi::RecordBlock& out);

  /// Moves the position to the end without a record.
  void discard();

 private:
  /// Consecutive tasks that have one context. Only the first of them can have CCU details.
  struct Group {
    std::size_t first_task = 0;
    std::size_t ccu_count = 0;
    TaskContext context;
    bool has_op = false;
    bool in_graph = false;
  };

  void grow();
  void for_each_group(auto&& action) const;
  void encode(const Drain& how, const CommInfo& comm, profapi::RecordBlock& out) const;
  void cache(const Drain& how, std::vector<ProfilerRecord>& out) const;

  /// It is sized ahead, because the compiler does not inline a vector's own push_back here.
  std::vector<PackedTask> storage_;
  std::size_t room_ = 0;
  std::size_t task_count_ = 0;
  std::vector<Group> closed_groups_;
  Group open_group_;  ///< It reaches to the last task.
  std::vector<CcuDetail> ccu_details_;
  std::size_t ccu_count_ = 0;
};

}  // namespace hccl_diag::actors
