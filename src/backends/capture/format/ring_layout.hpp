// A process's crash ring: a file in shared memory that holds each communicator's last ops. Callers store to it
// directly, so it is current whenever and however the process stops.
//
//   | RingHeader, 8 KiB | CommPage, 4 KiB | CommPage | ...
//
// Copies of it are kept in captures, so this layout is fixed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "events/card.hpp"
#include "events/comm.hpp"
#include "events/op.hpp"
#include "events/process.hpp"

namespace hccl_diag::capture {

inline constexpr std::uint64_t ring_magic = 0x474e495243444889;  // "\x89HDCRING"
inline constexpr std::uint32_t ring_version = 1;

enum class RingOwner : std::uint32_t { not_a_copy, alive, dead };

struct RingHeader {
  std::uint64_t magic;
  std::uint32_t version;
  RingOwner owner;  ///< Set in copies: whether the process lived when the copy was made.
  std::uint64_t copied_wall_ns;
  Loss loss;
  std::uint64_t anchor_count;  ///< The last sign of life is `anchors[anchor_count % 2]`; the other may be torn.
  Anchor anchors[2];
  std::uint32_t process_size;
  std::uint32_t directory_size;
  char process[3952];  ///< A definitions section.
  Time exit_time;      ///< 0 until the process exits. A ring outlives that only if the exit mark could not be written.
  std::int64_t exit_status;
  char directory[4096];  ///< The capture directory, as an absolute path.
};
static_assert(sizeof(RingHeader) == 8192);

struct RingSlot {
  static constexpr std::uint8_t blocking = 1;
  static constexpr std::uint8_t launch_only = 2;
  static constexpr std::uint8_t on_card = 4;

  std::uint64_t token;  ///< 0 while the slot is being filled.
  Time begin;
  Time changed;  ///< When it was last marked, or ended.
  std::uint64_t count;
  std::uint64_t bytes;
  Rank root;
  Rank peer;
  std::int32_t tag;
  std::uint32_t pair_number;
  OpKind kind;
  OpMode mode;
  DataType data_type;
  ReduceOp reduce;
  std::uint8_t flags;
  Mark mark;
  std::uint8_t ending;  ///< 0 while it is open, then its Outcome plus 1.
  std::uint8_t stream;
};
static_assert(sizeof(RingSlot) == 64);

/// How far the card has come with a communicator's ops on one stream, which it works off in order. That may be
/// thousands of ops behind those in the slots.
struct StreamPosition {
  struct Reached {
    std::uint64_t numbers[2];  ///< The numbers of the last collective and of the last point-to-point call.
    Time time;                 ///< When the later of them was seen.

    bool covers(OpId op) const { return op.number() <= numbers[op.is_point_to_point() ? 1 : 0]; }
  };

  std::uint64_t stream;  ///< 0 while it is unused.
  Reached arrived;
  Reached ended;
};

/// A thread's latest HostSpan.
struct SpanSlot {
  Time begin;  ///< 0 while the slot is unused or being filled.
  Time end;    ///< 0 while the span lasts.
  ThreadId thread;
  HostActivity activity;
  std::uint8_t reserved[3];
};

struct NoteSlot {
  Time time;  ///< 0 if there has been no note of this kind.
  std::int64_t code;
};

struct CommPage {
  static constexpr std::size_t collective_slots = 16;
  static constexpr std::size_t point_to_point_slots = 32;

  CommId id;  ///< 0 while the page is unused or being filled.
  Rank rank;
  std::uint32_t size;
  Rank global_rank;
  std::uint32_t device;
  std::uint8_t observed;
  std::uint8_t destroyed;
  CommRole role;
  std::uint8_t reserved;
  std::uint64_t dropped_calls;
  char name[max_comm_name + 1];
  std::uint64_t identity;
  StreamPosition streams[8];
  SpanSlot spans[8];
  NoteSlot notes[card_note_kinds];  ///< The index is the note's kind less one.
  char spare[88];
  RingSlot slots[collective_slots + point_to_point_slots];

  RingSlot& slot_of(OpId op) {
    return slots[op.is_point_to_point() ? collective_slots + op.number() % point_to_point_slots
                                        : op.number() % collective_slots];
  }
};
static_assert(sizeof(CommPage) == 4096);

/// Takes the place of one CommPage in a process whose interpreter is sampled. The process writes up to `ran`. When that
/// falls behind, another process reads the interpreter's stack and writes the rest.
struct InterpreterPage {
  static constexpr std::uint32_t own_magic = 0x4b415453;  // "STAK"

  CommId unused;  ///< Always 0, so that it is never taken for a communicator.
  std::uint32_t magic;
  Time ran;  ///< When the interpreter last let its sampler run.

  struct Dump {
    std::uint64_t checksum;  ///< XXH3-64 of all that follows.
    Time taken;              ///< In nanoseconds, on the scale of the process's segments.
    std::uint64_t size;
    char definitions[4056];  ///< A definitions section: stacks from id 1 on, or as name 1 why there are none.
  } dump;
};
static_assert(sizeof(InterpreterPage) == sizeof(CommPage));

}  // namespace hccl_diag::capture
