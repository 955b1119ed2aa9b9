#pragma once

#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>

namespace hccl_diag::serving {

/// Owns many small immutable things. What it returns stays valid until the arena is destroyed, moves included.
class Arena {
 public:
  template <class T>
  std::span<T> keep_all(std::span<const T> values) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (values.empty()) return {};
    T* copy = static_cast<T*>(memory_->allocate(values.size_bytes(), alignof(T)));
    std::uninitialized_copy(values.begin(), values.end(), copy);
    return {copy, values.size()};
  }

  std::string_view keep(std::string_view text) {
    if (text.empty()) return "";
    return {keep_all(std::span(text.data(), text.size())).data(), text.size()};
  }

 private:
  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

}  // namespace hccl_diag::serving
