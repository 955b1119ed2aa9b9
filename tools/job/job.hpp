// The job model: what every reader produces and every analysis reads.
//
//   Job -+- Communicator ...                                  its name and members
//        '- RankRecord ... -+- Life, Gap ..., Step ..., Shape ...
//                           +- Track ... - Span ...           a thread's or a stream's work, other than calls
//                           '- Membership ... - Call ...      one rank's calls in one communicator
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

struct Reports;

struct Communicator {
  std::string name;           ///< Unique in the job: one that is used again gets "#2", "#3" and so on.
  std::vector<Rank> members;  ///< The global rank of each of its ranks, or `no_rank` where no input tells.
  CommRole role = CommRole::ordinary;

  std::uint32_t size() const { return static_cast<std::uint32_t>(members.size()); }
  /// Returns `no_rank` if the global rank is unknown, or if the communicator has no such rank.
  Rank global_rank(Rank rank) const { return rank < members.size() ? members[rank] : no_rank; }
};

enum class Format : std::uint8_t { capture, ascend_profile, flight_recorder, logs, profiler_trace };

/// Which moments the times of a job's calls record.
enum class Timing : std::uint8_t {
  launch_only,  ///< The host launched them; nobody saw them end.
  mixed,        ///< Some have an end, and some are launch-only.
  completion,   ///< From the host's call to the end that the host saw.
  device,       ///< From start to end on the device.
};

/// These return the spelling that `--json` uses, such as "capture" or "launch_only".
std::string_view name_of(Format format);
std::string_view name_of(Timing timing);
std::string_view name_of(CallState state);

/// One start of the job's processes.
struct Attempt {
  std::uint32_t number = 1;    ///< Attempts count from 1 in order of time, as in `--attempt`.
  std::string run;             ///< The launcher's id of the job.
  std::uint32_t restarts = 0;  ///< How often the launcher says that it has restarted the job.
  std::uint32_t processes = 0;
  Period period;
  /// Jobs count from 1. Processes that run at the same time as this attempt belong to another job.
  std::uint32_t job = 1;
};

/// What kinds of evidence the input holds. Analyses ask this, and never which format it has.
struct DataKinds {
  bool signs_of_life = true;        ///< It tells how long a rank lived on after its last call.
  bool unfinished_calls = true;     ///< It holds calls that had not ended, and so can show a hang.
  bool consecutive_numbers = true;  ///< A number that a rank's calls skip is a call that was lost.
  bool messages = true;             ///< It holds the sends and receives that the job made.
};

/// One attempt of one job.
struct Job {
  Format format = Format::capture;
  Timing timing = Timing::completion;
  DataKinds has;
  std::uint32_t world_size = 0;  ///< The number of ranks, as far as the input shows it.

  std::vector<RankRecord> ranks;  ///< The ranks that were read, in ascending order.
  /// The ranks that the input lacks. Ranks that the user left out are not listed.
  std::vector<Rank> missing_ranks;
  std::vector<Communicator> communicators;  ///< Sorted by name.

  Period period;  ///< The time that was read, by the hosts' own clocks.
  /// The time that the user asked for. Only calls that begin in it are held.
  Period window = Period::always();
  /// Every attempt in the input. Empty if the format does not tell attempts apart.
  std::vector<Attempt> attempts;
  std::uint32_t attempt = 0;       ///< The number of this attempt, or 0 if there are none.
  std::vector<std::string> notes;  ///< Whole sentences from the reader on what its input cannot tell.

  std::shared_ptr<const Reports> reports;  ///< What its processes said went wrong: see reports.hpp. Null without logs.

  /// The index of one of the job's own records in `ranks`.
  std::size_t index_of(const RankRecord& rank) const { return static_cast<std::size_t>(&rank - ranks.data()); }
  /// The attempts of the same job before and after this one. Null if there is none.
  const Attempt* previous_attempt() const;
  const Attempt* next_attempt() const;
  /// Returns null if the rank was not read.
  const RankRecord* find_rank(Rank rank) const;
  const Communicator& communicator(const Membership& member) const { return communicators[member.comm]; }
};

/// One rank's part in a communicator.
struct Participant {
  const RankRecord* rank = nullptr;
  const Membership* membership = nullptr;
};

/// For each communicator, the ranks that have data in it, by their rank within it.
std::vector<std::vector<Participant>> participants_by_communicator(const Job& job);

}  // namespace hccl_diag::collectives
