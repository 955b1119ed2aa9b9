#include "serving_recorder/actors/board.hpp"

#include "serving_recorder/actors/job_callback.hpp"

namespace hccl_diag::serving_recorder {

bool MetaList::add(std::string_view key, std::string_view value) {
  // A framework may repeat itself at every step, and items are never freed.
  const Item* latest = newest_;
  while (latest != nullptr && latest->key != key) latest = latest->older;
  if (latest != nullptr && latest->value == value) return false;

  auto* item = new Item{std::string(key), std::string(value), newest_};
  while (!newest_.compare_exchange_weak(item->older, item)) {
  }
  return true;
}

service_db::Meta MetaList::current() const {
  service_db::Meta meta;
  for (const Item* item = newest_; item != nullptr; item = item->older) meta.try_emplace(item->key, item->value);
  return meta;
}

void Announcer::announce(bool on) {
  if (is_on.exchange(on) == on) return;
  if (const Callback callback = on ? on_start : on_stop) call_job(callback);
}

void Announcer::set_on_start(Callback callback) {
  on_start = callback;
  if (callback != nullptr && is_on) callback();
}

}  // namespace hccl_diag::serving_recorder
