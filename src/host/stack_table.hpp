#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "events/activity.hpp"

namespace hccl_diag::api {

/// The frames behind the ids of stacks. Any thread may use it. It takes no lock, and frees nothing.
class StackTable {
 public:
  static constexpr std::uint32_t capacity = 1 << 17;

  /// Empty if the table is full.
  std::optional<StackId> add(StackFrame frame) {
    if (last_id_ >= capacity - 1) return std::nullopt;
    auto kept = std::make_unique<const StackFrame>(std::move(frame));
    const std::uint32_t id = ++last_id_;
    if (id >= capacity) return std::nullopt;
    frames_[id] = kept.release();
    return StackId{id};
  }

  /// Null for the empty stack, and for an id that `add` has not given.
  const StackFrame* find(StackId stack) const {
    const auto id = static_cast<std::uint32_t>(stack);
    return id < capacity ? frames_[id].load() : nullptr;
  }

 private:
  std::atomic<std::uint32_t> last_id_ = 0;
  std::array<std::atomic<const StackFrame*>, capacity> frames_{};
};

inline constinit StackTable stack_table;

}  // namespace hccl_diag::api
