#pragma once

#include <vector>

#include "actors/position_tracker.hpp"
#include "actors/reporter.hpp"

namespace hccl_diag::actors {

/// Routes what a sweep of the lanes yields: batches to their device's tracker, barriers to the reporter.
class Collector {
 public:
  Collector(std::vector<TrackerHandle> trackers, ReporterHandle reporter)
      : trackers_(std::move(trackers)), reporter_(std::move(reporter)) {}

  /// A tracker's mailbox has room for every batch there is.
  void on(BatchLease batch) {
    TrackerHandle& tracker = trackers_[batch->comm().device];
    tracker.try_send(std::move(batch));
  }

  /// A barrier that finds the mailbox full is covered by any later one.
  void on(runtime::Intake::Barrier barrier) { reporter_.try_send(barrier, room_for_batches); }

 private:
  std::vector<TrackerHandle> trackers_;
  ReporterHandle reporter_;
};

}  // namespace hccl_diag::actors
