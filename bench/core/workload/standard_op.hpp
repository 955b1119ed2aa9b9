#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "hccl_diag/api.h"

namespace hccl_diag::bench {

/// A communicator that issues standard ops: Register, 16 tasks on 4 streams, AicpuKernel and ReportOp.
/// A call that fails throws.
class StandardOps {
 public:
  static constexpr std::size_t tasks_per_op = 16;
  static constexpr std::size_t calls_per_op = tasks_per_op + 3;
  static constexpr std::size_t records_per_op = 2 * tasks_per_op + 7;

  explicit StandardOps(std::string name, std::uint32_t device = 0, bool in_graph = false);
  StandardOps(const StandardOps&) = delete;
  StandardOps& operator=(const StandardOps&) = delete;

  void issue();

  /// The calls before an op's tasks, and those after them.
  void register_op();
  void report_op();

  /// One op that uses `count` further streams, which then stay idle.
  void touch_streams(std::uint32_t count);

  HcclComm handle() const { return comm_; }

 private:
  std::string name_;
  HcclComm comm_ = nullptr;
  HcclDfxOpInfo info_{};
  std::array<HcclDiagTask, tasks_per_op> tasks_{};
  std::uint32_t next_task_ = 0;
};

/// The tasks of a standard op: on each stream a wait, a copy, a reduce and a record, as in a ring all-reduce.
std::array<HcclDiagTask, StandardOps::tasks_per_op> standard_tasks();

void expect_success(HcclResult result);
HcclDiagLoss current_loss();

}  // namespace hccl_diag::bench
