// Why a job hangs. Ranks here are global, and lists of them are sorted.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/graph.hpp"

namespace hccl_diag::collectives::hang {

enum class Verdict : std::uint8_t { healthy, unknown, hang, mismatch };

/// What is wrong with a rank.
enum class Condition : std::uint8_t {
  exited,
  died,
  frozen,
  died_or_frozen,  ///< Its heartbeat stopped, and the files cannot tell why.
  never_entered,   ///< It lived on without making the call that others wait for.
  never_finished,  ///< It made a call that nothing holds up, and that did not end.
  deadlocked,
  mismatched,
  no_data,
  card_failed,
  failed,       ///< It reported an error of its own.
  link_failed,  ///< Its transfers failed: by its card, its link or its peer.
  late,         ///< It entered the op after the others had timed out.
};

/// The part of a rank that is at fault.
enum class Where : std::uint8_t { card, host };

/// Why a rank that seems to wait for nobody may be waiting all the same.
enum class BlindSpot : std::uint8_t { launch_only, graph, fused_ops, unseen_wait, messages, card_timeout };

/// These return the spelling that `--json` uses.
std::string_view name_of(Verdict verdict);
std::string_view name_of(Condition condition);
std::string_view name_of(Where where);

/// One rank's call, in terms that outlive the job's model.
struct CallName {
  std::string communicator;
  OpKind kind = OpKind::unknown;
  std::uint64_t number = 0;
  Rank peer = no_rank;
  CallState state = CallState::open;
  bool is_queued = false;   ///< The card has not reached it.
  std::uint64_t bytes = 0;  ///< 0 if unknown.

  static CallName of(const RankCall& call, const Job& job);
  bool operator==(const CallName&) const = default;
};

struct Culprit {
  Rank rank = no_rank;  ///< It stays `no_rank` where no input tells it.
  Condition condition = Condition::no_data;
  std::optional<Where> where;
  std::string host;
  std::optional<std::uint32_t> card;
  std::uint32_t pid = 0;
  std::optional<std::int32_t> exit_status;
  std::optional<std::int32_t> card_error;  ///< CANN's code.
  std::optional<CallName> last_call;       ///< The call that it is stuck in, or else its latest.
  std::optional<CallName> awaited_in;      ///< The op in which others wait for it.
  std::optional<Time> quiet;               ///< How long it was seen alive without progress.
  Stack stack;                             ///< Where its Python was last.
};

/// An op that holds ranks up.
struct BlockedOp {
  CallName call;
  std::vector<Rank> waiting;
  std::vector<Rank> awaited;
  /// Every member has entered the op, so `awaited` lists those that have not finished it.
  bool all_entered = false;
  std::optional<Time> longest_wait;
};

/// Ranks that disagree about one op.
struct Mismatch {
  struct Side {
    std::string value;
    std::vector<Rank> ranks;
  };

  CallName call;
  std::string field;        ///< "op", "data_type", "count", "root", "reduce" or "tag".
  std::vector<Side> sides;  ///< The side with most ranks comes first.
  std::vector<Rank> odd;    ///< The ranks that are wrong. Empty where nothing tells the sides apart.
  bool survived = false;    ///< Every rank finished it and went on.
};

/// Why the verdict is what it is, where no culprit explains it.
enum class Situation : std::uint8_t {
  blocked,       ///< Ranks are blocked. The culprits say why, or else the suspects and the blocked ops.
  finished,      ///< Every rank ended in order.
  running,       ///< Calls go on, or did where the data ends.
  nothing_open,  ///< The data shows one moment, at which every call had ended.
  out_of_date,   ///< No rank was stuck where the data ends, but that was a while ago and nothing tells why it ends.
  idle,          ///< No rank has made progress for the stall time, and none is seen to wait for another.
  launched_all,  ///< Every rank has launched every op, and then nothing for the stall time.
  graph_replay,  ///< Ranks are silent, as they are while they replay a graph unseen.
  undecided,     ///< Ranks wait for the suspects, but the data does not show that it is for good.
  cut_off,       ///< The job was stopped as a whole.
  unseen,        ///< The data does not show where the ranks stand.
};

struct ReportedVerdict;

struct Diagnosis {
  Verdict verdict = Verdict::unknown;
  Situation situation = Situation::unseen;
  std::vector<Culprit> culprits;
  /// Others wait for these ranks, but there is too little evidence to blame them.
  std::vector<Rank> suspects;
  std::vector<Rank> victims;
  std::vector<Rank> first_to_stop;  ///< Empty unless some ranks clearly ended before the rest.

  std::vector<BlockedOp> blocked_ops;  ///< The ops nearest to the culprits come first.
  std::vector<Mismatch> mismatches;
  std::vector<std::vector<Rank>> cycles;
  std::map<BlindSpot, std::vector<Rank>> blind_spots;
  std::shared_ptr<const ReportedVerdict> reported;  ///< Null unless the job has reports.

  std::optional<CallName> last_call;  ///< The latest call of the first rank that made any.
  std::optional<Time> quiet;          ///< The least time for which any rank has made no progress.
  Time stall = 0;                     ///< The time after which a wait counted as a hang.
  bool is_over = false;               ///< No process of this attempt is left.

  bool is_finding() const { return verdict == Verdict::hang || verdict == Verdict::mismatch; }
};

struct Options {
  /// A wait this long counts as a hang. The default is twice the longest pause of the job's recent past, but 3 s at
  /// least and 2 minutes at most.
  std::optional<Time> stall;
  /// The present time. Without it, the end of the data is taken to be the present.
  std::optional<Time> now;
};

/// Says whether the job hangs, and why. It looks at each rank's last calls, so load the job with `Depth::newest` or
/// with a window that reaches its end. It reads no file and no clock.
Diagnosis diagnose(const Job& job, const Options& options = {});

/// Sorts the ranks and removes repeats.
void make_set(std::vector<Rank>& ranks);

}  // namespace hccl_diag::collectives::hang
