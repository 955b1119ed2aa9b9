// What a host learns of its card, and what its threads do with the card besides launching ops.
#pragma once

#include <cstddef>
#include <cstdint>

#include "events/ids.hpp"

namespace hccl_diag {

// The enums here have the values of <hccl_diag/card.h>, and captures store those values.

enum class CardStage : std::uint8_t { none = 0, arrived = 1, ended = 2 };

/// A poll has found that the card reached an op, or finished it.
struct CardTime {
  OpId op;
  Time time = 0;              ///< When the poll saw it.
  Time not_before = 0;        ///< When an earlier poll had not seen it yet. Without one, the same as `time`.
  std::uint64_t card_ns = 0;  ///< When it happened, by `clock`.
  std::uint32_t clock = 0;    ///< One of the process's card clocks, from 1. 0 if the card gave no time.
  std::uint8_t stream = 0;    ///< As in its Op.
  CardStage stage = CardStage::none;

  bool operator==(const CardTime&) const = default;
};

enum class CardNoteKind : std::uint8_t {
  none = 0,
  fault = 1,            ///< The query of an event failed with `code`.
  resumed = 2,          ///< The communicator was resumed after a fault. Its open ops will never run.
  name_asked = 3,       ///< The job asked for the communicator's name, as fused operators need it.
  no_events = 4,        ///< The runtime has no events.
  no_timestamps = 5,    ///< Its events tell no time.
  no_capture_info = 6,  ///< It has graphs, but does not tell whether a stream is being captured.
  stopped = 7,          ///< Making or recording an event failed with `code`, so no further op is followed.
  out_of_events = 8,    ///< The host ran further ahead than our events reach.
};
inline constexpr std::size_t card_note_kinds = 8;

constexpr bool is_known(CardNoteKind kind) {
  return kind != CardNoteKind::none && static_cast<std::size_t>(kind) <= card_note_kinds;
}

/// A fact that stays true of its communicator. A later one replaces that of its kind.
struct CardNote {
  Time time = 0;
  std::int32_t code = 0;  ///< The runtime's error, where the kind has one.
  CardNoteKind kind = CardNoteKind::none;

  bool operator==(const CardNote&) const = default;
};

enum class HostActivity : std::uint8_t { none = 0, card_wait = 1, graph_replay = 2 };

/// A thread is in a call of the runtime. It is recorded as it begins, and again in full when it has ended.
struct HostSpan {
  Time begin = 0;
  Time end = 0;  ///< The same as `begin` while it is open.
  ThreadId thread = 0;
  HostActivity activity = HostActivity::none;
  bool is_open = false;

  bool operator==(const HostSpan&) const = default;
};

}  // namespace hccl_diag
