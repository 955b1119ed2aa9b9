#pragma once

#include <map>
#include <vector>

#include "analysis/hang/diagnosis.hpp"
#include "job/graph.hpp"

namespace hccl_diag::collectives::hang {

/// The other end of a send or a receive.
struct Counterpart {
  enum class Status : std::uint8_t { unknown, not_begun, begun };

  Status status = Status::unknown;
  RankCall call;  ///< If it has begun and the data holds it.
};

/// Finds the other ranks of an op. The job must outlive it.
class Roster {
 public:
  explicit Roster(const Job& job) : job_(job), participants_(participants_by_communicator(job)) {}

  const Job& job() const { return job_; }
  const std::vector<Participant>& participants(CommIndex comm) const { return participants_[comm]; }

  /// The global rank that a point-to-point call is addressed to, or `no_rank`.
  Rank peer_of(const RankCall& call) const;
  /// The peer's call with the same place among the messages between the two.
  Counterpart counterpart_of(const RankCall& call) const;

  CallName name_of(const RankCall& call) const;

 private:
  /// One rank's sends to one peer, or its receives from it, by pair number.
  using Channels = std::map<std::pair<OpKind, Rank>, std::vector<const Call*>>;
  const Channels& channels_of(const RankRecord& rank, const Membership& member) const;

  const Job& job_;
  std::vector<std::vector<Participant>> participants_;
  mutable std::map<const Membership*, Channels> channels_;
};

/// Sorts, and removes repeats.
void make_set(std::vector<Rank>& ranks);

}  // namespace hccl_diag::collectives::hang
