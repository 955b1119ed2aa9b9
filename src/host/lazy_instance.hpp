#pragma once

#include <atomic>
#include <memory>

namespace hccl_diag::api {

/// A global that is made on first use and never destroyed. Unlike a function's static, it has no lock that a fork
/// could leave held. Threads that race may each make one, so making one must have no side effect.
template <class Value>
class LazyInstance {
 public:
  Value& get() {
    Value* value = find();
    return value != nullptr ? *value : make();
  }

  Value* find() const { return instance_.load(std::memory_order_acquire); }

  /// Leaves the value untouched, and lets the next `get` make another.
  void forget() { instance_ = nullptr; }

 private:
  [[gnu::noinline, gnu::cold]] Value& make() {
    auto made = std::make_unique<Value>();
    Value* first = nullptr;
    return instance_.compare_exchange_strong(first, made.get()) ? *made.release() : *first;
  }

  std::atomic<Value*> instance_ = nullptr;
};

}  // namespace hccl_diag::api
