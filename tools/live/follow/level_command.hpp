#pragma once

#include <map>
#include <vector>

#include "live/follow/job_follower.hpp"

namespace hccl_diag::collectives::live {

/// The level at which the rank captures where its data ends.
CaptureLevel level_of(const RankRecord& rank);

/// Tells a running job what to capture, and sees from its captures which ranks have obeyed.
class LevelCommand {
 public:
  /// Writes a control file into each directory of the latest attempt in and below `directory`. `duration` is 0 for
  /// good. Throws `Error` if no process is left to obey it.
  LevelCommand(const std::filesystem::path& directory, CaptureLevel level, Time duration, const WarningSink& warn);

  /// Reads what the ranks have written since. Returns whether all have obeyed.
  bool check();

  const std::vector<Rank>& obeyed() const { return obeyed_; }
  std::vector<Rank> awaited() const;

 private:
  JobFollower follower_;
  CaptureLevel level_;
  /// The ranks that have not obeyed yet, each with the gaps that it had before the command.
  std::map<Rank, std::vector<Gap>> awaited_;
  std::vector<Rank> obeyed_;
};

}  // namespace hccl_diag::collectives::live
