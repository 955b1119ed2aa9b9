#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "host/boundary.hpp"
#include "host/communicator.hpp"

namespace hccl_diag::api {

/// Finds communicators by handle and by name, without a lock. Changes need the library's lock.
///
/// A handle is a number and not an address: a tag that no pointer has, a generation, and an index. So a stale or
/// foreign one is recognised without being followed.
class CommTable {
 public:
  static constexpr std::uint32_t capacity = 1 << 16;

  struct Entry {
    Communicator comm;
    std::uint32_t index = 0;
    std::uint32_t generation = 0;
    std::atomic<HcclComm> handle = nullptr;
    std::atomic<std::uint64_t> name_hash = 0;
    std::atomic<std::uint32_t> device = 0;
    std::atomic<Entry*> next_of_bucket = nullptr;
  };

  static bool is_ours(HcclComm handle) { return reinterpret_cast<std::uintptr_t>(handle) >> 48 == handle_tag; }

  /// Returns the entry at the handle's index, or null. It may belong to another communicator by now.
  Entry* entry_for(HcclComm handle) const {
    return entries_[reinterpret_cast<std::uintptr_t>(handle) % capacity].load(std::memory_order_acquire);
  }

  /// Null unless the handle is live.
  Entry* find(HcclComm handle) const {
    Entry* entry = entry_for(handle);
    return entry != nullptr && entry->comm.answers_to(handle) ? entry : nullptr;
  }

  /// Returns null if there is none. Of several, it returns the one on the thread's device, or else the newest.
  /// Names are told apart by a hash of 64 bits.
  HcclComm find_by_name(std::string_view name) const;

  bool has_had_names() const { return links_ != 0; }

  /// Null when the table is full.
  Entry* make_entry();
  static HcclComm next_handle(Entry& entry);

  void link(Entry& entry, HcclComm handle, const CommInfo& info);
  void unlink(Entry& entry);

  void abandon_all();

 private:
  static constexpr std::uintptr_t handle_tag = 0xd1a6;
  static constexpr std::size_t bucket_count = 2048;

  std::atomic<Entry*> entries_[capacity] = {};
  std::atomic<std::uint64_t> links_ = 0;
  std::atomic<std::uint32_t> size_ = 0;
  std::atomic<Entry*> buckets_[bucket_count] = {};
};

/// All zeros until used, so it costs a process without communicators no memory.
inline constinit CommTable comm_table;

/// Runs `action(Communicator&)`, guarded, for a live handle.
[[gnu::always_inline]] inline HcclResult with_communicator(HcclComm handle, auto&& action) {
  CommTable::Entry* const entry = comm_table.find(handle);
  return entry == nullptr ? HCCL_E_PTR : guarded([&]() __attribute__((always_inline)) { return action(entry->comm); });
}

}  // namespace hccl_diag::api
