#pragma once

#include "actors/batch.hpp"
#include "actors/calls.hpp"
#include "actors/pending_tasks.hpp"

namespace hccl_diag::actors {

/// Follows one communicator's calls. Each becomes an event at once; HCCL's rules decide which records msprof gets,
/// and when. The records leave it encoded.
class CommTracker {
 public:
  /// Only a `profiled` communicator yields records.
  CommTracker(bool profiled, SwitchTable table) : profiled_(profiled), table_(table) {}

  /// Adds the events and records that follow from the batch's calls. Its results must have been cleared.
  void track(Batch& batch);

 private:
  void on(const Stamp& stamp, Batch& out);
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
  void begin_block(Batch& out);
  void make_pending(const PackedTask& task, Batch& out);
  void note_context();
  void reset_if_details_began();
  void drain(ThreadId thread, Time now, PendingTasks::Caching caching, Batch& out);
  void report_op(const PartReported& op, Batch& out) const;
  void report_node(const PartReported& node, const Launched& what, Batch& out) const;
  template <class Content>
  void report(Switches::Group group, ThreadId thread, bool cache, const Content& content, Batch& out) const;

  bool profiled_;
  SwitchTable table_;
  Stamp stamp_;
  /// The string ids that are known in the epoch of the current stamp.
  std::shared_ptr<profapi::KnownIds> known_ids_;
  PendingTasks pending_;
  std::uint32_t kernel_task_ = TaskContext::no_kernel;
  std::uint16_t details_epoch_of_reset_ = 0;
};

}  // namespace hccl_diag::actors
