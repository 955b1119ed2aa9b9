#pragma once

#include <cstdint>
#include <initializer_list>

namespace hccl_diag::generator {

/// Random numbers that depend on their keys alone, so a job has the same noise with a fault as without, and on every
/// platform.
class Dice {
 public:
  enum Purpose : std::uint64_t { work, transfer, clock, fault, identity, task };

  Dice(Purpose purpose, std::initializer_list<std::uint64_t> keys) : state_(purpose) {
    for (const std::uint64_t key : keys) state_ = next() ^ key;
  }

  /// SplitMix64.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint32_t below(std::uint64_t limit) { return static_cast<std::uint32_t>(next() % limit); }
  double between(double low, double high) { return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53; }

  /// A bell curve around 1 that never reaches below 0.1.
  double around_one(double deviation) {
    const double value = 1 + deviation * (between(-1, 1) + between(-1, 1) + between(-1, 1));
    return value < 0.1 ? 0.1 : value;
  }

 private:
  std::uint64_t state_;
};

}  // namespace hccl_diag::generator
