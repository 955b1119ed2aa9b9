#include "actors/runtime/doorbell.hpp"

#include "actors/runtime/faults.hpp"

namespace hccl_diag::runtime {

Doorbell::~Doorbell() {
  if (state_ != rung()) delete static_cast<Sleeper*>(state_.load());
}

void Doorbell::ring() noexcept {
  void* const before = state_.exchange(rung());
  if (before == nullptr || before == rung()) return;
  contain_faults([&] { std::unique_ptr<Sleeper>(static_cast<Sleeper*>(before))->wake(); });
}

void Doorbell::sleep(std::unique_ptr<Sleeper> sleeper) {
  Sleeper* const waiting = sleeper.release();
  void* working = nullptr;
  if (!state_.compare_exchange_strong(working, waiting)) std::unique_ptr<Sleeper>(waiting)->wake();
}

}  // namespace hccl_diag::runtime
