#include "bench/core/workload/standard_op.hpp"

#include <cstring>
#include <stdexcept>

namespace hccl_diag::bench {
namespace {

[[noreturn, gnu::noinline]] void throw_failure(HcclResult result) {
  throw std::runtime_error("a call failed with " + std::to_string(result));
}

}  // namespace

std::array<HcclDiagTask, StandardOps::tasks_per_op> standard_tasks() {
  constexpr std::array<std::uint8_t, 4> steps = {HCCL_DIAG_TASK_NOTIFY_WAIT, HCCL_DIAG_TASK_SDMA,
                                                 HCCL_DIAG_TASK_REDUCE_INLINE, HCCL_DIAG_TASK_NOTIFY_RECORD};
  constexpr std::uint64_t slice = 1 << 20;
  std::array<HcclDiagTask, StandardOps::tasks_per_op> tasks{};
  for (std::uint32_t index = 0; index < tasks.size(); ++index) {
    HcclDiagTask& task = tasks[index] = HCCL_DIAG_TASK_INIT;
    const std::uint32_t stream = index % 4;
    task.type = steps[index / 4];
    task.link = HCCL_DIAG_LINK_HCCS;
    task.flags = HCCL_DIAG_TASK_ENDS_NOW | (stream == 0 ? HCCL_DIAG_TASK_MAIN_STREAM : 0);
    task.stream = 10 + stream;
    task.peer = 1 + stream;
    if (task.type == HCCL_DIAG_TASK_SDMA || task.type == HCCL_DIAG_TASK_REDUCE_INLINE) {
      task.source = 0x1200'0000'0000 + index * slice;
      task.destination = 0x1300'0000'0000 + index * slice;
      task.bytes = slice;
    } else {
      task.notify = 100 + index;
    }
  }
  return tasks;
}

StandardOps::StandardOps(std::string name, std::uint32_t device, bool in_graph)
    : name_(std::move(name)), tasks_(standard_tasks()) {
  HcclDiagComm description = HCCL_DIAG_COMM_INIT;
  description.name = name_.c_str();
  description.rank_count = 8;
  description.device = device;
  expect_success(hccl_diag_comm_create(&description, &comm_));

  info_.opMode = in_graph ? 0 : 1;
  info_.opType = HCCL_DIAG_ALL_REDUCE;
  info_.dataType = HCCL_DIAG_FP32;
  info_.dataCount = 1 << 20;
  info_.root = HCCL_DIAG_NO_RANK;
  info_.engine = 3;
  std::strcpy(info_.algTag, "AllReduce_mesh_1D_reduce_scatter_all_gather");
}

void StandardOps::register_op() { expect_success(HcclDfxRegOpInfoByCommId(name_.data(), &info_)); }

void StandardOps::report_op() {
  static char kernel[] = "HcclLaunchAicpuKernel";
  expect_success(HcclReportAicpuKernel(comm_, info_.beginTime, kernel));
  expect_success(HcclProfilingReportOp(comm_, info_.beginTime));
}

[[gnu::flatten]] void StandardOps::issue() {
  register_op();
  const std::uint64_t begin = info_.beginTime;
  std::uint32_t id = next_task_;
#pragma GCC unroll 16
  for (HcclDiagTask& task : tasks_) {
    task.begin = begin;
    task.id = ++id;
    expect_success(hccl_diag_add_task(comm_, &task));
  }
  next_task_ = id;
  report_op();
}

void StandardOps::touch_streams(std::uint32_t count) {
  register_op();
  HcclDiagTask task = tasks_.front();
  for (std::uint32_t stream = 0; stream < count; ++stream) {
    task.stream = 1000 + stream;
    expect_success(hccl_diag_add_task(comm_, &task));
  }
  expect_success(HcclProfilingReportOp(comm_, info_.beginTime));
}

void expect_success(HcclResult result) {
  if (result != HCCL_SUCCESS) throw_failure(result);
}

HcclDiagLoss current_loss() {
  HcclDiagLoss loss = HCCL_DIAG_LOSS_INIT;
  expect_success(hccl_diag_get_loss(&loss));
  return loss;
}

}  // namespace hccl_diag::bench
