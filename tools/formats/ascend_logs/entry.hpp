#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "job/period.hpp"
#include "job/reports.hpp"

namespace hccl_diag::collectives::logs {

struct Card {
  std::string server;  ///< Without its "%interface". Empty if it is not told.
  std::optional<std::uint32_t> physical;
  std::optional<std::uint32_t> logical;
  std::string address;

  /// Takes what it lacks from `other`.
  void complete(const Card& other);
};

/// Another process, in whichever terms a message has for it.
struct Peer {
  std::optional<Rank> rank;  ///< In the message's communicator.
  Card card;
};

/// What one message says, before anything is known of its writer.
struct Entry {
  enum class Kind : std::uint8_t {
    sign_of_life,
    start,        ///< The process has begun.
    status_file,  ///< `root` is the address of its master, and `size` the number of ranks.
    op_setting,   ///< `op.number` is the timeout in seconds, as for the next.
    link_setting,
    identity,  ///< It only tells the writer's `card`, or its `rank` in the communicator being made.
    creation,
    creation_end,
    destruction,
    resumption,
    heartbeat_ok,
    link_detail,  ///< It belongs to a link's timeout, but shows none by itself.
    failed_task,  ///< A `report` that comes with any timeout too, and counts only without one.
    report,
  };

  Kind kind = Kind::report;
  Report::Kind report = Report::Kind::op_timeout;
  Time time = 0;
  Time order = 0;  ///< `time`, or else the last one before it in its file.
  Time since = 0;

  std::string comm;
  std::string root;  ///< The identifier that the communicator's root made. No other job has it.
  std::string tag;
  std::optional<Rank> rank;
  std::uint32_t size = 0;
  Card card;

  std::vector<Peer> peers;
  std::optional<Card> on_behalf_of;  ///< The card that waits, if the writer only passes that on.
  std::vector<Rank> joined;          ///< Ranks that reached the root, of `joined_count` in all.
  std::uint32_t joined_count = 0;
  std::vector<Rank> members;  ///< Global ranks.

  ReportedOp op;
  std::string detail;
  std::string own_value;
  std::string other_value;
  std::vector<Quote> quotes;

  bool is(Report::Kind which) const { return kind == Kind::report && report == which; }
  /// Adds what another message says of the same event.
  void complete(const Entry& other);
};

/// The entries of one process in one file.
struct Writer {
  std::string origin;  ///< Pids are unique within it at any one time.
  std::string node;    ///< The name that a launcher or a directory gives to its host.
  std::uint32_t pid = 0;
  Rank rank = no_rank;
  bool is_plog = false;
  bool is_damaged = false;
  std::vector<Entry> entries;
};

}  // namespace hccl_diag::collectives::logs
