#pragma once

#include <new>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "actors/runtime/slot.hpp"

namespace hccl_diag::runtime {

/// Puts typed messages into slots and takes them out again. A message is a plain value of at most 63 bytes, and may
/// bring a payload of any length.
template <class... Messages>
class MessageSet {
  static_assert(((std::is_trivially_copyable_v<Messages> && sizeof(Messages) <= Slot::body_size) && ...));
  static_assert(sizeof...(Messages) < Slot::continues);

  /// A payload slot's first byte is the length of its piece.
  static constexpr std::size_t piece_size = Slot::body_size - 1;

 public:
  static constexpr std::size_t slots_for(std::size_t payload_size) {
    return 1 + (payload_size + piece_size - 1) / piece_size;
  }

  /// `out` is usually a `Lane::Hold` with room for `slots_for(payload.size())`.
  template <class Message>
  [[gnu::always_inline]] static void post(auto& out, const Message& message, std::string_view payload = {}) {
    Slot& head = out.emplace_back();
    new (head.body) Message(message);
    head.tag = tag_of<Message>() | (payload.empty() ? 0 : Slot::continues);
    while (!payload.empty()) {
      Slot& piece = out.emplace_back();
      const std::size_t size = payload.copy(piece.body + 1, piece_size);
      payload.remove_prefix(size);
      piece.body[0] = static_cast<char>(size);
      piece.tag = payload.empty() ? 0 : Slot::continues;
    }
  }

  /// Makes `slot` hold a message without payload, for the caller to fill in where it lies.
  template <class Message>
  static Message& emplace(Slot& slot) {
    slot.tag = tag_of<Message>();
    return *new (slot.body) Message;
  }

  /// Calls `handler(message, payload)` for each whole message in `slots`. The payload lasts for that call.
  static void for_each(std::span<const Slot> slots, auto&& handler) {
    std::string payload;
    for (auto slot = slots.begin(); slot != slots.end(); ++slot) {
      const Slot& head = *slot;
      std::string_view whole;
      if ((head.tag & Slot::continues) != 0) [[unlikely]] {
        for (payload.clear(); (slot->tag & Slot::continues) != 0;) {
          ++slot;
          payload.append(slot->body + 1, static_cast<std::size_t>(slot->body[0]));
        }
        whole = payload;
      }
      const unsigned tag = head.tag & ~unsigned{Slot::continues};
      static_cast<void>(((tag == tag_of<Messages>() && (handler(unpack<Messages>(head), whole), true)) || ...));
    }
  }

 private:
  template <class Message>
  static consteval std::uint8_t tag_of() {
    static_assert((std::is_same_v<Message, Messages> || ...), "not a message of this set");
    std::uint8_t index = 0;
    static_cast<void>(((std::is_same_v<Message, Messages> || (++index, false)) || ...));
    return index;
  }

  /// A message is trivially copyable, so it lives on in a copy of its slot.
  template <class Message>
  static const Message& unpack(const Slot& slot) {
    return *std::launder(reinterpret_cast<const Message*>(slot.body));
  }
};

}  // namespace hccl_diag::runtime
