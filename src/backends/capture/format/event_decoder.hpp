#pragma once

#include <algorithm>
#include <string_view>

#include "backends/capture/format/schema.hpp"
#include "backends/capture/format/time_scale.hpp"
#include "backends/capture/format/varint.hpp"

namespace hccl_diag::capture {

template <class Record>
Record decode_record(ByteReader body, History<Record>& history, const TimeScale& scale) {
  using Layout = Schema<Record>;
  Record record;
  const std::uint8_t variety = body.byte();
  if constexpr (Layout::varieties > 1) {
    Layout::variety(record) = static_cast<std::remove_cvref_t<decltype(Layout::variety(record))>>(variety);
  }

  auto& previous = history.fields[variety % Layout::varieties];
  const auto fields = Layout::fields(record);
  unsigned mask = 0;
  for_each_field_index<Record>([&](auto index) __attribute__((always_inline)) {
    if constexpr (index % 8 == 0) mask = body.byte();
    using Field = std::remove_cvref_t<decltype(std::get<index>(fields))>;
    std::uint64_t& value = index < Layout::times ? history.time : previous[index];
    if ((mask >> index % 8 & 1) != 0) value = apply_zigzag_delta(static_cast<Stored<Field>>(value), body.varint());
    std::get<index>(fields) = static_cast<Field>(index < Layout::times ? scale.to_ns(value) : value);
  });

  if constexpr (std::is_same_v<Record, CcuDetail>) {
    record.channel_count = std::min<std::uint8_t>(record.channel_count, CcuDetail::max_channels);
  } else if constexpr (std::is_same_v<Record, Mc2Group>) {
    record.stream_count = std::min<std::uint32_t>(record.stream_count, Mc2Group::max_streams);
  }
  return record;
}

/// Calls `handler(CommId, const Record&)` for each record of a chunk's event section that it has an overload for;
/// the others are not even decoded. Times are in nanoseconds. Loss, LevelChange and Exit concern the whole process.
/// Enums may hold values that have no name. Returns false if the last record was cut short.
template <class Handler>
bool decode_events(std::string_view section, const TimeScale& scale, Handler&& handler) {
  if (section.empty()) return true;
  Records::Histories histories;
  CommId comm = no_comm;
  for (ByteReader bytes(section); !bytes.empty();) {
    const std::uint8_t kind = bytes.byte();
    const ByteReader body(bytes.bytes(bytes.byte()));
    if (bytes.overran()) return false;
    Records::with_kind(kind, [&]<class Record>(std::type_identity<Record>) {
      if constexpr (std::is_same_v<Record, SelectComm>) {
        comm = decode_record<Record>(body, histories, scale).comm;
      } else if constexpr (std::is_invocable_v<Handler, CommId, const Record&>) {
        handler(comm, decode_record<Record>(body, histories, scale));
      }
    });
  }
  return true;
}

}  // namespace hccl_diag::capture
