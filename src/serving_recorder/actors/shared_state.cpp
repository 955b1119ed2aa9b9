#include "serving_recorder/actors/shared_state.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <unistd.h>

namespace hccl_diag::serving_recorder {
namespace {

/// Python frees its callbacks well before the process's exit handlers tell us to stop.
bool python_is_shutting_down() {
  for (const char* name : {"Py_IsFinalizing", "_Py_IsFinalizing"}) {  // From Python 3.13, and before.
    if (void* is_finalizing = dlsym(RTLD_DEFAULT, name)) return reinterpret_cast<int (*)()>(is_finalizing)() != 0;
  }
  return false;
}

/// Runs one of the job's callbacks on a thread of ours, unless Python is shutting down. If the shutdown begins during
/// the callback, this never returns.
void call_job(void (*callback)()) {
  if (python_is_shutting_down()) return;
  try {
    callback();
  } catch (const abi::__forced_unwind&) {
    // Python ends foreign threads with pthread_exit. Unwinding through the actor's loop would abort the process.
    for (;;) pause();
  }
}

}  // namespace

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

void SwitchCallbacks::set(bool on) {
  if (is_on.exchange(on) == on) return;
  if (const Callback callback = on ? on_start : on_stop) call_job(callback);
}

void SwitchCallbacks::set_on_start(Callback callback) {
  on_start = callback;
  if (callback != nullptr && is_on) callback();
}

}  // namespace hccl_diag::serving_recorder
