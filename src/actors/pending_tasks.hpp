#pragma once

#include <cstddef>
#include <vector>

#include "actors/calls.hpp"
#include "events/profiler_record.hpp"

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

  void add(const Task& task, const RegisteredOp& op, std::uint32_t kernel_task) {
    tasks_.emplace_back(task, op, kernel_task);
  }

  /// Attaches it to the task added last.
  void add(const CcuDetail& detail);

  bool is_full() const { return tasks_.size() + ccu_details_.size() >= limit; }

  /// Moves the position to the end, appending all the tasks' spans and then all their details.
  void drain(const Drain& how, std::vector<ProfilerRecord>& out);

  /// Moves the position to the end without a record.
  void discard();

 private:
  struct Pending {
    Pending(const Task& task, const RegisteredOp& op, std::uint32_t kernel_task)
        : info{task, kernel_task, op.kind, op.data_type}, has_op(op.id), in_graph(op.is_part_of_graph()) {}

    TaskInfo info;
    std::uint32_t ccu_count = 0;
    bool has_op;
    bool in_graph;
  };

  std::vector<Pending> tasks_;
  std::vector<CcuDetail> ccu_details_;
};

}  // namespace hccl_diag::actors
