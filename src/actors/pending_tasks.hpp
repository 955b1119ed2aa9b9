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

  /// Returns the new task, for the caller to fill in.
  Task& add(const RegisteredOp& op, std::uint32_t kernel_task) {
    ++count_;
    return tasks_.emplace_back(op, kernel_task).info.task;
  }

  /// Attaches it to the task added last.
  void add(const CcuDetail& detail);

  bool is_full() const { return count_ >= limit; }

  /// Moves the position to the end, appending all the tasks' spans and then all their details.
  void drain(const Drain& how, std::vector<ProfilerRecord>& out);

  /// Moves the position to the end without a record.
  void discard();

 private:
  struct Pending {
    Pending(const RegisteredOp& op, std::uint32_t kernel_task)
        : info{{}, kernel_task, op.kind, op.data_type}, has_op(op.id), in_graph(op.is_part_of_graph()) {}

    TaskInfo info;
    std::uint32_t ccu_count = 0;
    bool has_op;
    bool in_graph;
  };

  std::vector<Pending> tasks_;
  std::vector<CcuDetail> ccu_details_;
  std::size_t count_ = 0;  ///< Of both.
};

}  // namespace hccl_diag::actors
