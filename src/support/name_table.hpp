#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "events/ids.hpp"

namespace hccl_diag {

/// Gives each distinct string a small id, so that messages carry no text and a name can never be dropped on the way.
/// Any thread may use it. It takes no lock, and allocates only for a string that it has not seen.
class NameTable {
  struct Entry;

 public:
  static constexpr std::size_t max_length = 1024;  ///< Longer names are cut.
  static constexpr std::uint32_t capacity = 16384;

  NameTable();
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;
  ~NameTable();

  /// Once `limit` names are held, new ones all become "(too many names)". A lower limit for names that may be
  /// unique to each op keeps room for the others.
  NameId intern(std::string_view name, std::uint32_t limit = capacity);

  /// Remembers the name that one place in the code gave last, which it will most likely give again.
  class Recent {
   public:
    /// `name` ends at a zero byte, or after `longest` bytes.
    NameId intern(NameTable& table, const char* name, std::size_t longest, std::uint32_t limit = capacity) {
      const Entry* entry = entry_.load(std::memory_order_acquire);
      if (entry != nullptr && std::strncmp(entry->text.c_str(), name, longest) == 0) return entry->id;
      const NameId id = table.intern({name, strnlen(name, longest)}, limit);
      entry_.store(table.by_id_[static_cast<std::uint32_t>(id)], std::memory_order_release);
      return id;
    }

   private:
    std::atomic<const Entry*> entry_ = nullptr;
  };

  /// `id` must have come from `intern`.
  std::string_view text(NameId id) const;

 private:
  struct Entry {
    std::uint64_t hash;
    std::string text;
    NameId id;
    const Entry* next;
  };
  static constexpr std::size_t bucket_count = 2048;

  NameId add(std::string_view name, std::uint64_t hash, std::uint32_t limit);

  std::atomic<const Entry*> buckets_[bucket_count] = {};
  std::unique_ptr<std::atomic<const Entry*>[]> by_id_;
  std::atomic<std::uint32_t> count_ = 1;
  NameId overflow_;
};

}  // namespace hccl_diag
