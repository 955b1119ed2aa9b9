// The records of a chunk's event section. docs/capture-format.md describes the encoding.
//
// Released captures depend on every number and order here. Add a field only at the end of its list, such that 0 means
// "not recorded". Add a record with a new `kind`, and list it in `Records`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "events/comm.hpp"
#include "events/counters.hpp"
#include "events/event.hpp"
#include "events/process.hpp"

namespace hccl_diag::capture {

/// The records that follow belong to this communicator.
struct SelectComm {
  CommId comm = no_comm;
};

/// The first `time_count` fields of a record are times. Its other fields are stored as changes from the last record of
/// its `variety`, such as the task type, because that one resembles it most.
template <std::uint8_t record_kind, std::size_t time_count, std::size_t variety_count = 1>
struct SchemaOf {
  static constexpr std::uint8_t kind = record_kind;
  static constexpr std::size_t times = time_count;
  static constexpr std::size_t varieties = variety_count;
};

template <class Record>
struct Schema;

template <class Array>
auto tie_elements(Array& elements) {
  return std::apply([](auto&... element) { return std::tie(element...); }, elements);
}

template <>
struct Schema<SelectComm> : SchemaOf<1, 0> {
  static auto fields(auto& r) { return std::tie(r.comm); }
};

template <>
struct Schema<Op> : SchemaOf<2, 1, 32> {
  static auto& variety(auto& r) { return r.kind; }
  static auto fields(auto& r) {
    return std::tie(r.begin, r.id.token, r.count, r.bytes, r.call_site, r.peer, r.tag, r.pair_number, r.root, r.thread,
                    r.algorithm, r.data_type, r.reduce, r.blocking, r.mode, r.engine, r.launch_only, r.on_card,
                    r.stream);
  }
};

template <>
struct Schema<OpDetail> : SchemaOf<3, 0> {
  static auto fields(auto& r) { return std::tie(r.op.token, r.algorithm, r.mode, r.engine); }
};

template <>
struct Schema<OpMark> : SchemaOf<4, 1, 8> {
  static auto& variety(auto& r) { return r.mark; }
  static auto fields(auto& r) { return std::tie(r.time, r.op.token, r.thread); }
};

template <>
struct Schema<OpEnd> : SchemaOf<5, 1, 8> {
  static auto& variety(auto& r) { return r.outcome; }
  static auto fields(auto& r) { return std::tie(r.time, r.op.token, r.bytes, r.peer, r.tag, r.pair_number); }
};

template <>
struct Schema<Step> : SchemaOf<6, 1> {
  static auto fields(auto& r) { return std::tie(r.time, r.number); }
};

template <>
struct Schema<Task> : SchemaOf<7, 2, 32> {
  static auto& variety(auto& r) { return r.type; }
  static auto fields(auto& r) {
    return std::tie(r.begin, r.end, r.op.token, r.id, r.stream, r.source, r.destination, r.notify, r.bytes, r.peer,
                    r.link, r.main_stream, r.name);
  }
};

template <>
struct Schema<CcuDetail> : SchemaOf<8, 0> {
  static auto fields(auto& r) {
    return std::tuple_cat(std::tie(r.kind, r.name, r.instruction, r.die, r.mission, r.cke, r.mask, r.bytes, r.reduce,
                                   r.input_type, r.output_type, r.channel_count),
                          tie_elements(r.channels), tie_elements(r.channel_peers));
  }
};

template <>
struct Schema<Mc2Group> : SchemaOf<9, 1> {
  static auto fields(auto& r) {
    return std::tuple_cat(std::tie(r.time, r.parent_rank, r.kfc_stream, r.stream_count), tie_elements(r.streams));
  }
};

template <>
struct Schema<CommProgress> : SchemaOf<10, 0> {
  static auto fields(auto& r) { return std::tie(r.collectives, r.point_to_point, r.dropped_calls, r.destroyed); }
};

template <>
struct Schema<Loss> : SchemaOf<11, 0> {
  static auto fields(auto& r) {
    return std::tie(r.dropped_calls, r.abandoned_messages, r.refused_records, r.uncached_records, r.unwritten_events);
  }
};

template <>
struct Schema<LevelChange> : SchemaOf<12, 1> {
  static auto fields(auto& r) { return std::tie(r.time, r.level); }
};

template <>
struct Schema<Exit> : SchemaOf<13, 1> {
  static auto fields(auto& r) { return std::tie(r.time, r.status); }
};

template <>
struct Schema<ThreadSample> : SchemaOf<14, 1> {
  static auto fields(auto& r) {
    return std::tie(r.time, r.thread, r.cpu_ns, r.system_ns, r.run_queue_ns, r.minor_faults, r.voluntary_switches,
                    r.involuntary_switches, r.major_faults, r.has_run_queue, r.has_faults, r.has_switches);
  }
};

template <>
struct Schema<CounterSample> : SchemaOf<15, 1, 32> {
  static auto& variety(auto& r) { return r.index; }
  static auto fields(auto& r) {
    return std::tie(r.time, r.thread, r.count, r.enabled_ns, r.running_ns, r.name, r.group, r.state, r.reason);
  }
};

template <>
struct Schema<CardTime> : SchemaOf<16, 2> {
  static auto fields(auto& r) {
    return std::tie(r.not_before, r.time, r.op.token, r.card_ns, r.stage, r.clock, r.stream);
  }
};

template <>
struct Schema<CardNote> : SchemaOf<17, 1> {
  static auto fields(auto& r) { return std::tie(r.time, r.kind, r.code); }
};

template <>
struct Schema<HostSpan> : SchemaOf<18, 2> {
  static auto fields(auto& r) { return std::tie(r.begin, r.end, r.thread, r.activity, r.is_open); }
};

template <>
struct Schema<OwnCost> : SchemaOf<19, 1> {
  static auto fields(auto& r) { return std::tie(r.time, r.call_ns, r.thread_ns); }
};

template <>
struct Schema<Activity> : SchemaOf<30, 1, 4> {
  static auto& variety(auto& r) { return r.kind; }
  static auto fields(auto& r) { return std::tie(r.time, r.duration_ns, r.thread, r.stack); }
};

template <class Record>
inline constexpr std::size_t field_count = std::tuple_size_v<decltype(Schema<Record>::fields(std::declval<Record&>()))>;

/// The unsigned type in which a field is stored.
template <class Field>
using Stored = std::make_unsigned_t<std::conditional_t<std::is_same_v<Field, bool>, std::uint8_t, Field>>;

/// What one kind of record is predicted from. It starts at zero in every chunk.
template <class Record>
struct History {
  Time time = 0;
  std::array<std::array<std::uint64_t, field_count<Record>>, Schema<Record>::varieties> fields{};
};

template <class... Record>
struct RecordList {
  struct Histories : History<Record>... {};

  /// Calls `action(std::type_identity<R>)` for the record of that kind. Returns false if there is none.
  static bool with_kind(std::uint8_t kind, auto&& action) {
    return ((kind == Schema<Record>::kind && (action(std::type_identity<Record>()), true)) || ...);
  }
};

using Records =
    RecordList<Task, Op, OpEnd, OpMark, SelectComm, OpDetail, Step, CcuDetail, Mc2Group, CommProgress, Loss,
               LevelChange, Exit, ThreadSample, CounterSample, CardTime, CardNote, HostSpan, OwnCost, Activity>;

/// Calls `action(std::integral_constant<std::size_t, 0>)` and so on, for each field of a record.
template <class Record>
[[gnu::always_inline]] inline void for_each_field_index(auto&& action) {
  [&]<std::size_t... index>(std::index_sequence<index...>) __attribute__((always_inline)) {
    (action(std::integral_constant<std::size_t, index>()), ...);
  }
  (std::make_index_sequence<field_count<Record>>());
}

}  // namespace hccl_diag::capture
