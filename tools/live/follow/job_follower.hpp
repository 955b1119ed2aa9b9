#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "live/follow/capture_listing.hpp"
#include "live/follow/process_follower.hpp"

namespace hccl_diag::collectives::live {

/// A job as it stands.
struct Look {
  Job job;                    ///< With each rank's newest calls. It has no rank while there is no capture.
  std::vector<Time> silence;  ///< For each of `job.ranks`, how long no look has found a new sign of its life.
};

/// Follows the latest attempt of the job that writes into some directories. It has no clock or thread of its own.
class JobFollower {
 public:
  /// Throws `Error` if one of them is no directory. No warning is given twice.
  JobFollower(std::vector<std::filesystem::path> directories, WarningSink warn);

  /// `now` is from any steady clock. The look that finds a restart still shows the old attempt, and so how it ended.
  Look look(Time now);

  /// Those that the followed processes write into.
  std::set<std::string> directories() const;

 private:
  struct Known {
    RecordedProcess process;  ///< Without its segments.
    ListedProcess files;
  };
  /// A process whose files do not yet say who it is.
  struct Stranger {
    std::uint64_t size = 0;  ///< Of its newest file.
    std::uint64_t looks = 0;
  };
  struct Followed {
    ProcessFollower follower;
    Time last_heard = 0;
  };

  void update_known();
  bool get_to_know(const std::string& stem, const ListedProcess& files);
  void sort_into_attempts();
  void follow_latest_attempt();
  void warn_once(std::string_view message);

  CaptureListing listing_;
  WarningSink warn_;
  std::set<std::size_t> warning_hashes_;
  std::map<std::string, Known> known_;
  std::map<std::string, Stranger> strangers_;

  std::vector<Attempt> attempts_;
  std::set<std::string> latest_stems_;
  std::map<std::string, Followed> followed_;
  std::uint32_t followed_attempt_ = 0;
  bool must_move_on_ = false;
};

}  // namespace hccl_diag::collectives::live
