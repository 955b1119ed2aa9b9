#pragma once

#include "actors/batch.hpp"
#include "actors/calls.hpp"
#include "actors/pending_tasks.hpp"

namespace hccl_diag::actors {

/// Follows one communicator's calls. Each becomes an event at once; HCCL's rules decide which records msprof gets,
/// and when.
class CommTracker {
 public:
  /// Only a `profiled` communicator yields records.
  CommTracker(bool profiled, SwitchTable table) : profiled_(profiled), table_(table) {}

  /// Replaces the batch's events and records with those that follow from its calls.
  void track(Batch& batch);

 private:
  void on(const Stamp& stamp, Batch&) { stamp_ = stamp; }
  void on(const OpBegun& call, Batch& out);
  void on(const TaskAdded& call, Batch& out);
  void on(const CcuDetail& detail, Batch& out);
  void on(const KernelLaunched& call, Batch& out);
  void on(const OpReported& call, Batch& out);
  void on(const PartReported& call, Batch& out);
  void on(const Mc2Group& group, Batch& out);
  void on(const Destroyed& call, Batch& out);

  template <class Happening>
  void capture(CaptureLevel level, const Happening& event, Batch& out) const;
  Task& make_pending(Time now, Batch& out);
  void reset_if_details_began();
  void drain(ThreadId thread, Time now, PendingTasks::Caching caching, Batch& out);
  void report_op(const PartReported& op, Batch& out) const;
  void report_node(const PartReported& node, const Launched& what, Batch& out) const;
  template <class Content>
  void report(Switches::Group group, ThreadId thread, bool cache, const Content& content, Batch& out) const;

  bool profiled_;
  SwitchTable table_;
  Stamp stamp_;
  PendingTasks pending_;
  std::uint32_t kernel_task_ = TaskInfo::no_kernel;
  std::uint16_t details_epoch_of_reset_ = 0;
};

}  // namespace hccl_diag::actors
