// Grows a tree of clocks from the first rank, along the communicators that have the most ops.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <queue>
#include <set>

#include "job/matching.hpp"
#include "job/timing/clocks.hpp"
#include "job/timing/wake_ups.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::uint32_t no_clock = UINT32_MAX;
constexpr std::size_t most_readings_per_comm = 512;
/// Once communicators have this many ops, the larger one is followed first, because errors add up along the tree.
constexpr std::size_t enough_collectives = 32;
constexpr std::size_t most_neighbours = 4;
constexpr double good_enough_error_ns = 1e6;
/// Processes of one host turn ticks into nanoseconds each by itself, and its devices stamp by their own counters.
constexpr double same_clock_tolerance_ns = 100e3;
/// Ranks that share a clock launch some op within this of each other.
constexpr double same_clock_launch_ns = 1e9;

/// What the ops of two ranks say about the second's clock, given the first's.
class PairReadings {
 public:
  PairReadings(const Job& job, const RankRecord& known, const HostClock& clock, const RankRecord& other)
      : timing_(job.timing), clock_(clock), origin_(other.period.begin) {
    for (const Membership& member : known.memberships) {
      const Membership* partner = other.membership(member.comm);
      if (partner == nullptr) continue;
      const std::size_t stride = member.collectives.size() / most_readings_per_comm + 1;
      for (std::size_t index = 0; index < member.collectives.size(); index += 1 + scatter(index, stride)) {
        const Call& call = member.collectives[index];
        const Call* match = partner->find(OpId::collective(call.number));
        if (match == nullptr || other.shape_of(*match).kind != known.shape_of(call).kind) continue;
        const bool bounds = synchronizes(known.shape_of(call), timing_);
        add(call, *match, bounds, bounds);
      }
      add_messages({Participant{&known, &member}, Participant{&other, partner}}, job.communicator(member).size());
    }
  }

  bool empty() const { return bounded_.empty() && guessed_.empty() && launches_.empty(); }

  /// Whether the second rank may have the first's clock.
  bool allow_same_clock() const {
    const auto own_offset = [&](const OffsetReading& reading) {
      const Time time = origin_ + static_cast<Time>(static_cast<std::int64_t>(reading.time));
      return relative(time, clock_.to_job(time));
    };
    const auto contradicts = [&](const OffsetReading& reading) {
      return std::max(reading.low - own_offset(reading), own_offset(reading) - reading.high) > same_clock_tolerance_ns;
    };
    const auto is_near = [&](const OffsetReading& reading) {
      return std::abs(reading.guess - own_offset(reading)) < same_clock_launch_ns;
    };
    if (!bounded_.empty()) return std::ranges::none_of(bounded_, contradicts);
    return empty() || std::ranges::any_of(launches_, is_near) || std::ranges::any_of(guessed_, is_near);
  }

  /// Whether each of the two launches first now and then, as their clocks stand. A skewed clock would not give that.
  bool launch_together() const {
    const auto is_earlier = [&](const OffsetReading& reading) {
      return reading.guess + static_cast<double>(shift_.value_or(0)) > 0;
    };
    const auto earlier = static_cast<std::size_t>(std::ranges::count_if(launches_, is_earlier));
    return bounded_.empty() && 10 * std::min(earlier, launches_.size() - earlier) > launches_.size();
  }

  HostClock fit(const RankRecord& known, const RankRecord& other) && {
    if (bounded_.empty()) bounded_ = std::move(guessed_);
    if (bounded_.empty()) prefer_wake_ups(find_wake_ups(known, other));
    Period active;
    for (const Membership& member : other.memberships) {
      for (const std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
        if (calls->empty()) continue;
        active.include(calls->front().begin);
        active.include(calls->back().begin);
      }
    }
    OffsetFit fit = fit_offset(std::move(bounded_.empty() ? launches_ : bounded_),
                               static_cast<double>(elapsed(origin_, active.begin)),
                               static_cast<double>(elapsed(origin_, active.end)));
    const auto error = fit.error && clock_.error ? std::optional(*fit.error + *clock_.error) : std::nullopt;
    return {origin_, shift_.value_or(0), std::move(fit.lines), error};
  }

 private:
  /// Returns a stride of varying length, so that sampling does not keep hitting the same op of a repeating sequence.
  static std::size_t scatter(std::size_t index, std::size_t stride) {
    return (index * 2654435761U >> 7) % (2 * stride - 1);
  }

  double relative(Time others, Time jobs) const {
    return static_cast<double>(elapsed(others + static_cast<Time>(shift_.value_or(0)), jobs));
  }

  void prefer_wake_ups(const std::vector<WakeUp>& wake_ups) {
    if (!wake_ups.empty()) launches_.clear();
    for (const auto& [known, other] : wake_ups) {
      launches_.push_back(
          {.time = static_cast<double>(elapsed(origin_, other)), .guess = relative(other, clock_.to_job(known))});
    }
  }

  void add_messages(const std::array<Participant, 2>& pair, std::uint32_t comm_size) {
    const std::size_t stride = pair[0].membership->point_to_point.size() / (8 * most_readings_per_comm) + 1;
    std::size_t seen = 0;
    for_each_message(pair, comm_size, [&](const OpMember& send, const OpMember& receive) {
      if (send.participant == receive.participant || seen++ % stride != 0) return;
      const bool batch = send.shape->kind == OpKind::batch_send_receive;
      const bool both_ways = synchronizes(*send.shape, timing_);
      if (send.participant == 0) add(*send.call, *receive.call, both_ways || !batch, both_ways, receive.is_guessed);
      if (send.participant == 1) add(*receive.call, *send.call, both_ways, both_ways || !batch, receive.is_guessed);
    });
  }

  void add(const Call& known, const Call& other, bool other_needs_known, bool known_needs_other,
           bool is_guessed = false) {
    const Time known_begin = clock_.to_job(known.start());
    if (!shift_) shift_ = elapsed(other.start(), known_begin);
    OffsetReading reading{.time = static_cast<double>(elapsed(origin_, other.begin))};
    if (!known.is_complete() || !other.is_complete() || !(other_needs_known || known_needs_other)) {
      reading.guess = relative(other.start(), known_begin);
      launches_.push_back(reading);
      return;
    }
    const Time known_end = clock_.to_job(known.end);
    reading.time = static_cast<double>(elapsed(origin_, other.end));
    reading.guess = relative(other.end, known_end);
    if (other_needs_known) reading.low = relative(other.end, known_begin);
    if (known_needs_other) reading.high = relative(other.start(), known_end);
    (is_guessed ? guessed_ : bounded_).push_back(reading);
  }

  Timing timing_;
  const HostClock& clock_;
  Time origin_;
  std::optional<std::int64_t> shift_;
  std::vector<OffsetReading> bounded_;
  /// Bounds from calls that may not belong together. They are used only if there are no others.
  std::vector<OffsetReading> guessed_;
  std::vector<OffsetReading> launches_;
};

class Aligner {
 public:
  explicit Aligner(const Job& job) : job_(job), participants_(participants_by_communicator(job)) {
    result_.clock_of.assign(job.ranks.size(), no_clock);
  }

  Clocks align() && {
    bool linked = true;
    for (const RankRecord& root : job_.ranks) {
      if (has_clock(root)) continue;
      const std::size_t aligned_before = aligned_.size();
      if (share_host_clock(root)) {
        linked = root.host.empty() || std::ranges::count(result_.unaligned, first_of_host_.at(root.host)->rank) == 0;
      } else {
        linked = aligned_.empty();
        assign_new_clock(root, {.error = linked ? std::optional(0.0) : std::nullopt});
      }
      grow();
      for (std::size_t index = aligned_before; !linked && index < aligned_.size(); ++index) {
        result_.unaligned.push_back(aligned_[index]->rank);
      }
    }
    return std::move(result_);
  }

 private:
  /// A communicator with collectives, and one of its ranks whose clock is already aligned.
  struct Candidate {
    std::size_t collectives;
    std::size_t size;
    CommIndex comm;
    const RankRecord* from;

    bool operator<(const Candidate& other) const {
      return std::tie(collectives, size, other.comm) < std::tie(other.collectives, other.size, comm);
    }
  };

  bool has_clock(const RankRecord& rank) const { return result_.clock_of[job_.index_of(rank)] != no_clock; }
  std::uint32_t clock_number(const RankRecord& rank) const { return result_.clock_of[job_.index_of(rank)]; }

  void grow() {
    while (aligned_.size() < job_.ranks.size() && (!candidates_.empty() || next_sender_ < aligned_.size())) {
      if (candidates_.empty()) {
        follow_messages(*aligned_[next_sender_++]);
        continue;
      }
      const Candidate candidate = candidates_.top();
      candidates_.pop();
      for (const Participant& member : participants_[candidate.comm]) reach(*candidate.from, *member.rank);
    }
  }

  std::set<Rank> peers_of(const RankRecord& rank) const {
    std::set<Rank> peers;
    for (const Membership& member : rank.memberships) {
      const Communicator& comm = job_.communicator(member);
      if (comm.size() == 2) peers.insert(comm.members.begin(), comm.members.end());
      for (const Call& call : member.point_to_point) peers.insert(comm.global_rank(rank.shape_of(call).peer));
    }
    return peers;
  }

  std::vector<const RankRecord*> message_peers(const RankRecord& rank) const {
    std::vector<const RankRecord*> records;
    for (const Rank peer : peers_of(rank)) {
      if (const RankRecord* record = job_.find_rank(peer)) records.push_back(record);
    }
    return records;
  }

  void follow_messages(const RankRecord& from) {
    for (const RankRecord* to : message_peers(from)) reach(from, *to);
  }

  std::optional<HostClock> clock_by(const RankRecord& from, const RankRecord& to) const {
    PairReadings readings(job_, from, result_.clocks[clock_number(from)], to);
    return readings.empty() ? std::nullopt : std::optional(std::move(readings).fit(from, to));
  }

  /// A rank that always comes early to a collective, as a late stage of a pipeline does, is bounded there only by its
  /// lead. The ranks that it works with more closely may do better.
  std::vector<const RankRecord*> aligned_neighbours(const RankRecord& rank) const {
    std::vector<const RankRecord*> neighbours = message_peers(rank);
    for (const Membership& member : rank.memberships) neighbours.push_back(participants_[member.comm][0].rank);
    std::erase_if(neighbours, [&](const RankRecord* neighbour) { return !has_clock(*neighbour); });
    neighbours.resize(std::min(neighbours.size(), most_neighbours));
    return neighbours;
  }

  void reach(const RankRecord& from, const RankRecord& to) {
    if (has_clock(to) || share_host_clock(to)) return;
    std::optional<HostClock> best = clock_by(from, to);
    if (!best) return;
    for (const RankRecord* neighbour : aligned_neighbours(to)) {
      if (neighbour == &from || best->error.value_or(0) < good_enough_error_ns) continue;
      std::optional<HostClock> clock = clock_by(*neighbour, to);
      if (clock && clock->error && clock->error < best->error) best = std::move(clock);
    }
    assign_new_clock(to, std::move(*best));
  }

  bool share_host_clock(const RankRecord& rank) {
    // Without the names of hosts, only the ranks' launches can show that they share the first one's clock.
    if (rank.host.empty() && job_.timing == Timing::launch_only && !aligned_.empty() &&
        PairReadings(job_, *aligned_[0], result_.clocks[0], rank).launch_together()) {
      assign_clock(rank, 0);
      return true;
    }
    const auto first = first_of_host_.find(rank.host);
    if (first == first_of_host_.end()) return false;
    const std::uint32_t clock = clock_number(*first->second);
    if (!PairReadings(job_, *first->second, result_.clocks[clock], rank).allow_same_clock()) return false;
    assign_clock(rank, clock);
    return true;
  }

  void assign_new_clock(const RankRecord& rank, HostClock clock) {
    result_.clocks.push_back(std::move(clock));
    if (!rank.host.empty()) first_of_host_.try_emplace(rank.host, &rank);
    assign_clock(rank, static_cast<std::uint32_t>(result_.clocks.size() - 1));
  }

  void assign_clock(const RankRecord& rank, std::uint32_t clock) {
    result_.clock_of[job_.index_of(rank)] = clock;
    aligned_.push_back(&rank);
    for (const Membership& member : rank.memberships) {
      const std::size_t count = member.collectives.size();
      if (count == 0 || !known_comms_.insert(member.comm).second) continue;
      candidates_.push({std::min(count, enough_collectives), participants_[member.comm].size(), member.comm, &rank});
    }
  }

  const Job& job_;
  std::vector<std::vector<Participant>> participants_;
  Clocks result_;
  std::vector<const RankRecord*> aligned_;
  std::size_t next_sender_ = 0;  ///< The ranks in `aligned_` before it have had their messages followed.
  std::map<std::string_view, const RankRecord*> first_of_host_;
  std::set<CommIndex> known_comms_;
  std::priority_queue<Candidate> candidates_;
};

}  // namespace

Clocks align_clocks(const Job& job) { return Aligner(job).align(); }

}  // namespace hccl_diag::collectives
