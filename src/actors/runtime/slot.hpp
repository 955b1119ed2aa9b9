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

  /// Likewise, and stores its address in `*address` unless that is null. A queue has no other way to tell it.
  explicit Slot(Slot** address) noexcept {
    if (address != nullptr) *address = this;
  }

  char body[body_size];
  std::uint8_t tag;
};
static_assert(sizeof(Slot) == 64);

}  // namespace hccl_diag::runtime
