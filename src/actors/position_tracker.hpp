#pragma once

#include <unordered_map>
#include <variant>

#include "actors/comm_tracker.hpp"
#include "actors/reporter.hpp"

namespace hccl_diag::actors {

using TrackerMessage = std::variant<BatchLease>;
using TrackerHandle = runtime::Sender<TrackerMessage>;

/// The actor of one device: it holds the current op, pending tasks and position of each communicator there,
/// and encodes their records for msprof. Trackers share nothing, so those of different devices can run in parallel.
class PositionTracker {
 public:
  PositionTracker(SwitchTable table, ReporterHandle reporter) : table_(table), reporter_(std::move(reporter)) {}

  void on(BatchLease batch);

 private:
  SwitchTable table_;
  ReporterHandle reporter_;
  std::unordered_map<CommId, CommTracker> comms_;
};

}  // namespace hccl_diag::actors
