#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/capture/attempts.hpp"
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

  /// Returns the directories that the followed processes write into.
  std::set<std::string> directories() const;

 private:
  struct Known {
    RecordedProcess process;  ///< Without its segments.
    ListedProcess files;
  };
  /// A process whose files do not yet say who it is.
  struct Stranger {
    std::uint64_t size = 0;  ///< The size of its newest file.
    std::uint64_t looks = 0;
  };
  struct Followed {
    ProcessFollower follower;
    Time last_heard = 0;
    std::size_t place = 0;  ///< Its index among the processes of `followed_attempt_`.
  };

  /// Returns whether a process came or went.
  bool update_known();
  bool get_to_know(const std::string& stem, const ListedProcess& files);
  void survey_again();
  void sort_into_attempts(Time now);
  void follow_latest_attempt();
  void warn_once(std::string_view message);

  CaptureListing listing_;
  WarningSink warn_;
  std::set<std::size_t> warning_hashes_;
  std::map<std::string, Known> known_;
  std::map<std::string, Stranger> strangers_;

  std::vector<Attempt> attempts_;
  AttemptMembers latest_attempt_;
  std::map<std::string, std::size_t> latest_places_;  ///< By stem.
  std::map<std::string, Followed> followed_;
  AttemptMembers followed_attempt_;
  bool must_move_on_ = false;
  Time cast_changed_at_ = 0;
  Time next_sort_ = end_of_time;
};

}  // namespace hccl_diag::collectives::live
