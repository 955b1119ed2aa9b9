// The three envelopes in which libprofapi takes records, and the command that it sends. Bytes that carry no field
// are named, so that they are always zero.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hccl_diag::profapi {

/// A string, as MsprofStr2Id returned it.
using StringId = std::uint64_t;

inline constexpr std::uint16_t record_magic = 0x5A5A;

namespace level {
inline constexpr std::uint16_t acl = 20000;
inline constexpr std::uint16_t node = 10000;
inline constexpr std::uint16_t aicpu = 6000;
inline constexpr std::uint16_t hccl = 5500;
}  // namespace level

/// The first argument of each report. A record that ages may be rotated away under msprof's storage limit.
enum class Aging : std::uint32_t { kept = 0, ages = 1 };

struct ApiRecord {
  std::uint16_t magic = record_magic;
  std::uint16_t level = 0;
  std::uint32_t type = 0;
  std::uint32_t thread = 0;
  std::uint32_t reserved = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  StringId item = 0;
};
static_assert(sizeof(ApiRecord) == 40);

/// `Payload` names its own `level` and `type`.
template <class Payload, std::size_t size>
struct Envelope {
  static constexpr std::size_t header_size = 24;

  std::uint16_t magic = record_magic;
  std::uint16_t level = Payload::level;
  std::uint32_t type = Payload::type;
  std::uint32_t thread = 0;
  std::uint32_t data_size = sizeof(Payload);
  std::uint64_t time = 0;
  Payload data{};
  std::uint8_t unused[size - header_size - sizeof(Payload)] = {};
};

inline constexpr std::size_t compact_size = 64;
inline constexpr std::size_t additional_size = 256;

template <class Payload>
using Compact = Envelope<Payload, compact_size>;
template <class Payload>
using Additional = Envelope<Payload, additional_size>;

/// The start of MsprofCommandHandle, as far as we read it.
struct Command {
  static constexpr std::uint32_t switch_control = 1;  ///< The callback's first argument when it carries a Command.
  enum Type : std::uint32_t { start = 1, stop = 2 };

  std::uint64_t mask;
  std::uint64_t high_mask;
  std::uint32_t device_count;
  std::uint32_t devices[64];
  std::uint32_t model;
  std::uint32_t type;
};
static_assert(offsetof(Command, type) == 280);

using CommandCallback = std::int32_t(std::uint32_t control, void* data, std::uint32_t size);

}  // namespace hccl_diag::profapi
