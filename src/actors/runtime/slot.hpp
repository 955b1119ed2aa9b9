#pragma once

#include <cstddef>
#include <cstdint>

namespace hccl_diag::runtime {

/// What a lane carries: one cache line, holding a message or a piece of its payload.
struct alignas(64) Slot {
  static constexpr std::size_t body_size = 63;
  static constexpr std::uint8_t continues = 0x80;  ///< In `tag`: the next slot belongs to the same message.

  /// Leaves it uninitialised, so that sizing a batch costs nothing.
  Slot() {}

  /// The queue copies a slot into its place, and this is the only code that learns where that is. Fetching the lines
  /// that follow takes them back from the collector's core before the next calls need them.
  Slot(const Slot& other) noexcept {
    *this = other;
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(this) + 4 * sizeof(Slot)), 1);
  }
  Slot& operator=(const Slot&) = default;

  char body[body_size];
  std::uint8_t tag;
};
static_assert(sizeof(Slot) == 64);

}  // namespace hccl_diag::runtime
