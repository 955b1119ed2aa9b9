#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "events/ids.hpp"

namespace hccl_diag::collectives {

/// The host's launches by the id that their work on the card carries too. Either may come first in a file.
class LaunchTable {
 public:
  struct Launch {
    Time time = 0;
    /// The low half of the id, which repeats only after far more launches than are held.
    std::uint32_t id = 0;
    ThreadId thread = 0;
  };

  static constexpr std::size_t least_capacity = 1 << 18;  ///< This many launches take 4 MiB.

  explicit LaunchTable(std::size_t capacity = least_capacity) : capacity_(std::max(capacity, least_capacity)) {}

  void add(const Launch& launch) { launches_.push_back(launch); }
  bool is_full() const { return launches_.size() >= capacity_; }

  /// Call it between `add` and `find`. Of launches with one id, the first counts.
  void sort() { std::ranges::stable_sort(launches_, {}, &Launch::id); }
  /// Returns null if the launch is not in the table.
  const Launch* find(std::uint32_t id) const {
    const auto found = std::ranges::lower_bound(launches_, id, {}, &Launch::id);
    return found != launches_.end() && found->id == id ? &*found : nullptr;
  }

  /// Drops the launches that are no longer needed. The capacity grows if most still are.
  template <class IsNeeded>
  void keep_only(const IsNeeded& is_needed) {
    std::erase_if(launches_, [&](const Launch& launch) { return !is_needed(launch); });
    capacity_ = std::max(capacity_, 2 * launches_.size());
  }

 private:
  std::size_t capacity_;
  std::vector<Launch> launches_;
};

}  // namespace hccl_diag::collectives
