#include "support/name_table.hpp"

#include <algorithm>

#include "support/hash.hpp"

namespace hccl_diag {

NameTable::NameTable() : by_id_(std::make_unique<std::atomic<const Entry*>[]>(capacity)) {
  overflow_ = intern("(too many names)");
}

NameTable::~NameTable() {
  for (std::uint32_t id = 0; id < count_; ++id) delete by_id_[id].load();
}

NameId NameTable::intern(std::string_view name, std::uint32_t limit) {
  if (name.empty()) return NameId::none;
  name = name.substr(0, max_length);
  const std::uint64_t hash = hash_bytes(name);
  for (const Entry* entry = buckets_[hash % bucket_count].load(std::memory_order_acquire); entry != nullptr;
       entry = entry->next) {
    if (entry->hash == hash && entry->text == name) return entry->id;
  }
  return add(name, hash, std::min(limit, capacity));
}

// Two threads that add one name at once each get an id for it, which does no harm.
NameId NameTable::add(std::string_view name, std::uint64_t hash, std::uint32_t limit) {
  std::uint32_t id = count_;
  do {
    if (id >= limit) return overflow_;
  } while (!count_.compare_exchange_weak(id, id + 1));

  std::atomic<const Entry*>& bucket = buckets_[hash % bucket_count];
  auto* entry = new Entry{hash, std::string(name), NameId{id}, bucket.load()};
  by_id_[id] = entry;
  while (!bucket.compare_exchange_weak(entry->next, entry)) {
  }
  return entry->id;
}

std::string_view NameTable::text(NameId id) const {
  return id == NameId::none ? std::string_view() : by_id_[static_cast<std::uint32_t>(id)].load()->text;
}

}  // namespace hccl_diag
