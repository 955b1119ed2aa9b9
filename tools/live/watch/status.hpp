#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/hang/diagnosis.hpp"
#include "live/follow/job_follower.hpp"

namespace hccl_diag::collectives::watch {

/// The most alarming first.
enum class RankState : std::uint8_t {
  dead,     ///< Its process is gone, and did not end in order.
  silent,   ///< Its heartbeat has stopped.
  missing,  ///< There is no data from it.
  idle,     ///< It is in no call, and has made none for a while.
  waiting,  ///< It has been in one call for a while.
  unseen,   ///< Its capture is off, and its crash ring is on another host.
  running,
  finished,
};
inline constexpr std::array<std::string_view, 8> rank_state_names = {"dead",    "silent", "missing", "idle",
                                                                     "waiting", "unseen", "running", "finished"};

struct RankStatus {
  Rank rank = 0;
  RankState state = RankState::missing;
  std::string host;
  CaptureLevel level = CaptureLevel::tasks;
  std::optional<hang::CallName> call;  ///< The one that it is in, or else its latest.
  Time quiet = 0;                      ///< How long it has been seen without progress.
  std::uint64_t calls = 0;             ///< The calls that it has begun in this attempt.
};

struct Status {
  Job job;
  hang::Diagnosis diagnosis;
  std::string summary;            ///< The verdict in a sentence or two.
  std::vector<RankStatus> ranks;  ///< By rank, missing ones included.
  bool is_news = false;           ///< The verdict, its culprits or the attempt have changed.
};

/// Turns each look at a job into `hang`'s verdict, and adds what only someone who keeps looking can know.
class Watcher {
 public:
  /// A rank is silent after it has missed five heartbeats.
  static constexpr Time silent_after = 10 * second;

  explicit Watcher(Time stall) : stall_(stall) {}

  Status judge(live::Look look);

 private:
  struct CallCount {
    std::uint64_t in_sight = 0;
    std::uint64_t total = 0;
  };
  struct Gist {
    std::uint32_t attempt;
    hang::Verdict verdict;
    std::vector<Rank> culprits;

    bool operator==(const Gist&) const = default;
  };

  std::vector<RankStatus> describe_ranks(const live::Look& look);
  std::uint64_t count_calls(const RankRecord& rank);

  Time stall_;
  std::optional<Gist> last_;
  std::map<Rank, CallCount> counts_;
};

}  // namespace hccl_diag::collectives::watch
