// A simulated job whose hosts run ahead of their cards. It knows only programs, streams and durations.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "job/job_assembly.hpp"

namespace hccl_diag::test {

/// A send or a receive, with a global rank as its peer.
struct Message {
  OpKind kind = OpKind::send;
  Rank peer = 0;
};

/// Each rank's program is written call by call. Its card has a compute stream, and a stream for each communicator.
class CardJob {
 public:
  /// All ranks are in a communicator named "world".
  explicit CardJob(std::uint32_t size);
  void add_comm(const std::string& name, const std::vector<Rank>& members) { comms_[name] = members; }

  void kernel(Rank rank);
  /// The op waits for the compute stream, which then waits for the op unless it overlaps.
  void all_reduce(Rank rank, const std::string& comm = "world", bool overlaps = false);
  void batch(Rank rank, const std::vector<Message>& messages, const std::string& comm = "world", bool overlaps = false);
  /// The host waits for all that it has launched.
  void synchronize(Rank rank);
  /// The host blocks until all members have come.
  void create(Rank rank, const std::string& comm);

  /// The compute stream gets a kernel that never ends.
  void stall_card(Rank rank);
  /// The host never gets past this point, and lives on.
  void stall_host(Rank rank);

  struct Recording {
    std::uint64_t follow_every = 1;  ///< 0 leaves launch times only.
    std::map<Rank, double> kept;     ///< The share of a rank's working time that its files hold. At 0 they are gone.
  };
  /// What a recording holds a minute after the last thing has happened.
  collectives::Job record(const Recording& recording) const;
  collectives::Job record() const { return record(Recording{}); }

 private:
  struct Instruction {
    enum class Kind : std::uint8_t { kernel, endless_kernel, op, synchronize, create, endless_work };

    Kind kind = Kind::kernel;
    std::string comm;
    std::vector<Message> messages;  ///< Empty for a collective.
    std::uint64_t number = 0;       ///< Of a collective.
    std::vector<std::uint32_t> pair_numbers;
    std::vector<std::size_t> after;  ///< The instructions of its rank that must end before the card starts it.
    Time launch = 0;
    Time arrival = 0;
    Time end = 0;
  };
  using Programs = std::vector<std::vector<Instruction>>;
  class Simulation;

  void add_op(Rank rank, Instruction op, bool overlaps);
  collectives::UnmatchedRank record_rank(Rank rank, const std::vector<Instruction>& program, std::uint64_t follow_every,
                                         Time until) const;

  Programs programs_;
  std::map<std::string, std::vector<Rank>> comms_;
  std::vector<std::vector<std::size_t>> before_compute_;  ///< By rank, what its compute stream waits for now.
  std::map<std::pair<Rank, std::string>, std::size_t> last_op_;
  std::map<std::tuple<Rank, std::string, OpKind, Rank>, std::uint32_t> counts_;
};

}  // namespace hccl_diag::test
