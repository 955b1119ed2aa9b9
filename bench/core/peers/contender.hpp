#pragma once

#include <memory>

#include "hccl_diag/task.h"

namespace hccl_diag::bench {

/// One way of recording a task: read the clock, and get the task's 64 bytes on their way.
class Contender {
 public:
  virtual ~Contender() = default;

  virtual void add_task(const HcclDiagTask& task) = 0;

  /// Only ours and the synchronous reporter know of ops.
  virtual bool has_ops() const { return false; }
  virtual void begin_op() {}
  virtual void end_op() {}

  /// Waits until it has nothing in hand.
  virtual void settle() {}
};

std::unique_ptr<Contender> make_floor();
std::unique_ptr<Contender> make_hccl_diag();
std::unique_ptr<Contender> make_synchronous_reporter();
std::unique_ptr<Contender> make_spdlog();

/// Null unless a tracing session has enabled the event `hccl_diag_bench:task`.
std::unique_ptr<Contender> make_lttng();

}  // namespace hccl_diag::bench
