#pragma once

#include <atomic>
#include <memory>

namespace hccl_diag::runtime {

/// Wakes one actor's coroutine from any thread. Rings are not counted, and none is missed: one that comes while the
/// actor works makes its next sleep end at once.
class Doorbell {
 public:
  /// A suspended coroutine.
  class Sleeper {
   public:
    virtual ~Sleeper() = default;
    /// Queues it on its own executor.
    virtual void wake() = 0;
  };

  Doorbell() = default;
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;
  ~Doorbell();

  void ring() noexcept;

  /// The actor calls `answer`, looks for work, and then calls `sleep`.
  void answer() { state_.exchange(nullptr); }
  void sleep(std::unique_ptr<Sleeper> sleeper);

 private:
  void* rung() { return this; }

  std::atomic<void*> state_ = nullptr;  ///< Null while the actor works, else `rung()` or its Sleeper.
};

}  // namespace hccl_diag::runtime
