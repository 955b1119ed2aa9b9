#include "host/comm_table.hpp"

#include "host/ascend_runtime.hpp"
#include "support/hash.hpp"

namespace hccl_diag::api {

// An entry that is reused moves to another bucket, and would lead a reader astray. So a reader starts again if any
// entry was linked meanwhile.
HcclComm CommTable::find_by_name(std::string_view name) const {
  const std::uint64_t hash = hash_bytes(name);
  for (;;) {
    const std::uint64_t links = links_;
    HcclComm found = nullptr;
    std::uint32_t found_device = 0;
    for (const Entry* entry = buckets_[hash % bucket_count]; entry != nullptr; entry = entry->next_of_bucket) {
      if (entry->name_hash != hash) continue;
      if (found == nullptr || (entry->device != found_device && entry->device == current_device())) {
        found = entry->handle;
        found_device = entry->device;
      }
    }
    if (links_ == links) return found;
  }
}

CommTable::Entry* CommTable::make_entry() {
  const std::uint32_t index = size_;
  if (index == capacity) return nullptr;
  auto* entry = new Entry{.index = index};
  entries_[index] = entry;
  size_ = index + 1;
  return entry;
}

HcclComm CommTable::next_handle(Entry& entry) {
  return reinterpret_cast<HcclComm>(handle_tag << 48 | std::uintptr_t{++entry.generation} << 16 | entry.index);
}

void CommTable::link(Entry& entry, HcclComm handle, const CommInfo& info) {
  ++links_;
  entry.handle = handle;
  entry.name_hash = hash_bytes(info.name);
  entry.device = info.device;
  std::atomic<Entry*>& bucket = buckets_[entry.name_hash % bucket_count];
  entry.next_of_bucket = bucket.load();
  bucket = &entry;
}

void CommTable::unlink(Entry& entry) {
  std::atomic<Entry*>* link = &buckets_[entry.name_hash % bucket_count];
  while (*link != nullptr && *link != &entry) link = &link->load()->next_of_bucket;
  if (*link == &entry) *link = entry.next_of_bucket.load();
}

void CommTable::abandon_all() {
  for (std::uint32_t index = 0; index < size_; ++index) entries_[index].load()->comm.abandon();
}

}  // namespace hccl_diag::api
