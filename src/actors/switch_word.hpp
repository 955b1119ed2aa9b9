#pragma once

#include <atomic>

#include "events/switches.hpp"

namespace hccl_diag::actors {

/// The switches in force. Every call reads it, so it has a cache line to itself.
class alignas(64) SwitchWord {
 public:
  Switches read() const { return word_; }

  /// Returns the new value.
  Switches update(auto&& change) {
    Switches before = word_;
    while (!word_.compare_exchange_weak(before, change(before))) {
    }
    return change(before);
  }

  void set_capture_level(CaptureLevel level) {
    update([&](Switches now) { return Switches{now.epoch, now.details_epoch, now.groups, level}; });
  }

 private:
  std::atomic<Switches> word_;
};

}  // namespace hccl_diag::actors
