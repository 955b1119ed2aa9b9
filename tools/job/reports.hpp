// What a job's processes said went wrong, about themselves and about each other. Unlike calls, reports are sparse, and
// they may come from a process whose global rank nobody tells, or concern one that left no file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "events/op.hpp"

namespace hccl_diag::collectives {

/// A line of an input file.
struct Quote {
  std::string file;
  std::uint64_t line = 0;  ///< Lines count from 1.
  std::string text;

  bool operator==(const Quote&) const = default;
};

/// An index into `Reports::processes`.
using ProcessIndex = std::uint32_t;

/// A process that reports, or that a report concerns.
struct ReportedProcess {
  Rank rank = no_rank;
  std::string host;
  std::optional<std::uint32_t> card;  ///< The card's physical id, where the logs tell it.
  std::uint32_t pid = 0;
  std::string description;     ///< Names a process that has no global rank, as in "rank 3 of group_name_5".
  bool has_data = false;       ///< Its own files were read, so its silence means something.
  bool is_damaged = false;     ///< Its files break off, or may be mixed up with another process's.
  Time last_progress = 0;      ///< When it last launched an op or made a communicator.
  bool left_in_order = false;  ///< It destroyed all its communicators.
  std::optional<Quote> identity;
};

struct ReportedComm {
  std::string name;
  std::vector<ProcessIndex> members;  ///< The members that the reports or the files mention.
  std::uint32_t size = 0;             ///< 0 if unknown.
  bool is_world = false;
};

struct ReportedOp {
  /// The component that numbered the op. Only numbers of the same counter can be compared.
  enum class Counter : std::uint8_t { library, vector_core, card, framework, launches };

  std::optional<std::uint32_t> comm;  ///< An index into `Reports::comms`.
  OpKind kind = OpKind::unknown;
  Counter counter = Counter::library;
  std::optional<std::uint64_t> number;
  /// The element count, given only for ops in which all members must agree on it.
  std::optional<std::uint64_t> count;
  std::string data_type;
  std::string reduce;
};

struct Report {
  enum class Kind : std::uint8_t {
    // The process gave up waiting, for `others` if it says for whom.
    op_timeout,
    link_timeout,
    creation_timeout,
    // It has an error of its own. For the last two, `others` holds the other end.
    card_fault,
    own_error,
    copy_error,
    link_error,
    // HCCL's heartbeat has told the process this about `others`.
    heartbeat_lost,
    heartbeat_stuck,
    heartbeat_link_error,
    heartbeat_inconsistent,
    // The other kinds stand alone.
    unreachable_root,   ///< It could not reach the root of a communicator that it was to join.
    argument_conflict,  ///< Its `detail` is `own_value`, and a peer's is `other_value`.
    inside_op,          ///< Its card had reached `op`, and not finished it.
    past_op,            ///< `op` is the last that it finished.
    launched_op,        ///< `op` is the last that it launched.
    other_error,        ///< It logged an error that may be harmless.
    death,              ///< Its launcher saw it end with a failure.
  };

  Kind kind = Kind::op_timeout;
  ProcessIndex by = 0;
  std::vector<ProcessIndex> others;
  Time time = 0;   ///< By its host's clock, or 0.
  Time since = 0;  ///< When a wait began, or 0. For a heartbeat event, `time` if it is known to be of the failure.
  ReportedOp op;
  std::string detail;  ///< A few words, such as "an AI Core error".
  std::string own_value;
  std::string other_value;
  std::vector<Quote> quotes;

  bool is_timeout() const { return kind <= Kind::creation_timeout; }
  bool is_error() const { return kind >= Kind::card_fault && kind <= Kind::link_error; }
  bool is_heartbeat() const { return kind >= Kind::heartbeat_lost && kind <= Kind::heartbeat_inconsistent; }
};

struct Reports {
  std::vector<ReportedProcess> processes;
  std::vector<ReportedComm> comms;
  std::vector<Report> reports;  ///< Sorted by time. Reports without a time come last.
  Time op_timeout = 0;          ///< How long a card waits in an op.
};

}  // namespace hccl_diag::collectives
