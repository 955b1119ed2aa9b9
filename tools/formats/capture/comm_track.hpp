#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "backends/capture/reader/ring_reader.hpp"
#include "formats/capture/card_clock.hpp"
#include "formats/capture/card_evidence.hpp"
#include "formats/capture/host_spans.hpp"
#include "job/rank_record.hpp"
#include "job/shape_table.hpp"

namespace hccl_diag::collectives {

/// By `CardTime::clock`.
using CardClocks = std::map<std::uint32_t, CardClock>;

/// Puts the events of one communicator of one process together into calls and waits.
class CommTrack {
 public:
  /// `shapes` are the process's, and must outlive the track.
  explicit CommTrack(ShapeTable& shapes) : shapes_(&shapes) {}

  void begin(const Op& op, std::uint32_t call_site);
  void detail(const OpDetail& detail);
  void mark(const OpMark& mark);
  void end(const OpEnd& end);
  /// Its call has the time of the poll, until `take` replaces that with the card's.
  void see(const CardTime& seen, CardClocks& clocks);
  void add(const Task& task);
  void add(const CardNote& note) { keep_latest(notes_, note); }
  HostSpans& spans() { return spans_; }
  void add(const Step& step) { steps_.push_back(step); }

  /// For an op that is not kept, too.
  void count(OpId op);
  void advance_to(const CommProgress& progress);

  /// Events are missing from here on, so what is open may have ended unseen. Only calls and waits that began before
  /// `before` are affected.
  void lose_sight(Time before = end_of_time);

  /// Adds what the ring knows and the events have not told, for the ops that begin in `window`.
  void merge(const capture::RingComm& ring, const Period& window);

  /// Forgets all but the newest `kept` calls of each sort, and a bounded number of older ones that are still open.
  void forget_old_calls(std::size_t kept);
  /// Goes on with a copy of its table of shapes.
  void use_shapes(ShapeTable& copy) { shapes_ = &copy; }
  /// Numbers its calls' shapes by `next`, which must then take the place of its table.
  void move_shapes_to(ShapeTable& next);

  bool is_destroyed() const { return member_.progress.destroyed; }
  bool has_open_calls() const;
  /// Whether a thread still waits for a call whose beginning was not read.
  bool waits_for_unread_call() const;
  /// Whether the card may still be at a call that was not read, as its host has run far ahead.
  bool card_is_behind_read_calls() const;
  const CardNotes& notes() const { return notes_; }

  const std::vector<Step>& steps() const { return steps_; }
  /// `clocks` must have been fitted.
  Membership take(const CardClocks& clocks);

 private:
  /// A time that the card gave for a call.
  struct Stamp {
    OpId op;
    std::uint64_t card_ns = 0;
    std::uint32_t clock = 0;
    CardStage stage = CardStage::none;
  };

  using Streams = std::bitset<UINT8_MAX + 1>;

  std::uint8_t stream_of(const Call& call) const { return static_cast<std::uint8_t>((*shapes_)[call.shape].stream); }
  void end_wait(OpId op, Time time);
  void merge(const capture::StreamPosition& position);
  void apply_stamps(const CardClocks& clocks);
  void settle_followed_calls(std::vector<Call>& calls) const;
  void merge(const capture::RingOp& entry);

  ShapeTable* shapes_;
  Membership member_;
  std::vector<Step> steps_;
  std::unordered_map<std::uint64_t, Wait> open_waits_;  ///< By token.
  std::vector<Stamp> stamps_;
  Streams at_unread_call_;  ///< Their latest card time was of a call that is not held.
  HostSpans spans_;
  CardNotes notes_;
};

}  // namespace hccl_diag::collectives
