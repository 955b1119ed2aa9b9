#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>

namespace hccl_diag::mpi {

/// What we know about MPI's handles. MPI frees a handle inside a call, and may give it to another thread before that
/// call has returned to us. So a handle can have several entries for a moment, and a caller says when its call began.
template <class Handle, class Value>
class HandleTable {
 public:
  enum class Moment : std::uint64_t {};

  /// This is the only member that may be called without the owner's lock.
  Moment now() const { return Moment{added_.load(std::memory_order_relaxed)}; }

  void add(Handle handle, Value value) {
    const Moment moment = now();
    entries_.emplace(handle, Entry{moment, std::move(value)});
    added_.store(static_cast<std::uint64_t>(moment) + 1, std::memory_order_relaxed);
  }

  /// Returns what `handle` stood for at `moment`, or null.
  Value* find(Handle handle, Moment moment) {
    const auto entry = newest(handle, moment);
    return entry == entries_.end() ? nullptr : &entry->second.value;
  }

  std::optional<Value> take(Handle handle, Moment moment) {
    const auto entry = newest(handle, moment);
    if (entry == entries_.end()) return std::nullopt;
    return std::move(entries_.extract(entry).mapped().value);
  }

  /// Empties the table, after showing each value to `visit`.
  template <class Visit>
  void drain(Visit visit) {
    for (auto& [handle, entry] : entries_) visit(entry.value);
    entries_.clear();
  }

 private:
  struct Entry {
    Moment added;
    Value value;
  };
  using Entries = std::unordered_multimap<Handle, Entry>;

  typename Entries::iterator newest(Handle handle, Moment moment) {
    auto found = entries_.end();
    for (auto [entry, last] = entries_.equal_range(handle); entry != last; ++entry) {
      const Moment added = entry->second.added;
      if (added < moment && (found == entries_.end() || added > found->second.added)) found = entry;
    }
    return found;
  }

  Entries entries_;
  std::atomic<std::uint64_t> added_ = 0;
};

}  // namespace hccl_diag::mpi
