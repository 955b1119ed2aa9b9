#pragma once

#include <optional>
#include <vector>

#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// Drops the collectives that lie more than a minute outside the recording, since a capture may cover days. The
/// recording must have events.
void cut_to_recording(std::vector<CapturedRank>& capture, const Recording& recording);

/// When each process of a recording was inside a collective, by an hccl-diag capture of the same run.
class CommunicationTime {
 public:
  CommunicationTime(const Recording& recording, const std::vector<CapturedRank>& capture);

  /// Whether any captured process is one of the recording's.
  bool is_known() const { return is_known_; }

  /// Whether some collectives are timed only until their launch returned, which understates them.
  bool counts_launches() const { return counts_launches_; }

  /// Microseconds of `event` that its process spent in collectives, overlapping ones counted once. Empty if the
  /// process was not captured.
  std::optional<double> during(const Event& event) const;

 private:
  std::vector<std::vector<Interval>> busy_of_process_;  ///< Disjoint and in order.
  bool is_known_ = false;
  bool counts_launches_ = false;
};

}  // namespace hccl_diag::serving
