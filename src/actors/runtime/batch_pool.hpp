#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>

#include "actors/runtime/doorbell.hpp"

namespace hccl_diag::runtime {

inline constexpr std::size_t batches_per_pool = 8;

/// A collector's batches. Their fixed number bounds the memory of everything downstream, and when all are back, all
/// that the collector sent has been dealt with.
template <class Batch>
class BatchPool {
  struct GiveBack {
    BatchPool* pool = nullptr;

    void operator()(Batch* batch) const {
      pool->home_ |= 1U << (batch - pool->batches_.data());
      pool->doorbell_.ring();
    }
  };

 public:
  /// Owns a batch, and gives it back when destroyed, on any thread.
  using Lease = std::unique_ptr<Batch, GiveBack>;

  /// For the collector alone. Null if all are out. The batch still holds what it held last.
  Lease try_take() {
    const std::uint32_t home = home_;
    if (home == 0) return nullptr;
    const int index = std::countr_zero(home);
    home_ &= ~(1U << index);
    return Lease(&batches_[static_cast<std::size_t>(index)], GiveBack{this});
  }

  bool has_any() const { return home_ != 0; }
  bool has_all() const { return home_ == all; }

  /// Rings whenever a batch comes back.
  Doorbell& doorbell() { return doorbell_; }

 private:
  static constexpr std::uint32_t all = (1U << batches_per_pool) - 1;

  std::array<Batch, batches_per_pool> batches_;
  std::atomic<std::uint32_t> home_ = all;
  Doorbell doorbell_;
};

template <class Batch>
using Lease = typename BatchPool<Batch>::Lease;

}  // namespace hccl_diag::runtime
