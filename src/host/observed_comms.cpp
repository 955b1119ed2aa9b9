#include "host/observed_comms.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstring>

#include "host/ascend_runtime.hpp"
#include "host/clock.hpp"
#include "support/text.hpp"

namespace hccl_diag::api {
namespace {

HcclResult on_comm_state(HcclComm comm, int phase, void* /*context*/) {
  // Only the last phase counts. Until then HCCL may still report on the communicator, which would discover it anew.
  constexpr int destroyed = 1;
  return guarded([&] {
    if (ObservedComms* comms = observed_comms.find(); comms != nullptr && phase == destroyed) comms->retire(comm);
    return HCCL_SUCCESS;
  });
}

void watch_for_destruction(const RealHccl& real) {
  static constinit std::atomic<bool> watching = false;
  if (real.watch_comms != nullptr && !watching.exchange(true)) real.watch_comms("hccl_diag", on_comm_state, nullptr);
}

/// Also sees to it that the child of a fork forgets its parent's communicators, whose twins record nothing there.
Library::Lock lock_for_change() {
  static constinit std::atomic<bool> watching = false;
  if (!watching.exchange(true)) ::pthread_atfork(nullptr, nullptr, [] { observed_comms.forget(); });
  return library.get().lock();
}

std::optional<CommInfo> describe_real_comm(const RealHccl& real, HcclComm comm) {
  char name[max_comm_name + 1] = {};
  CommInfo info{.global_rank = no_rank, .device = current_device(), .observed = true};
  if (real.name_of == nullptr || real.rank_of == nullptr || real.size_of == nullptr ||
      real.name_of(comm, name) != HCCL_SUCCESS || real.rank_of(comm, &info.rank) != HCCL_SUCCESS ||
      real.size_of(comm, &info.size) != HCCL_SUCCESS || info.rank >= info.size || info.device >= device_count) {
    static constinit std::atomic<bool> warned = false;
    if (!warned.exchange(true)) warn("HCCL does not tell a communicator's name, rank and size, so it is not recorded");
    return std::nullopt;
  }
  info.name.assign(name, strnlen(name, max_comm_name));
  return info;
}

}  // namespace

ObservedComm* ObservedComms::discover(HcclComm comm, const CommInfo& origin) {
  const RealHccl& real = real_hccl();
  find_ascend_runtime();
  prefer_clock(real.clock);
  watch_for_destruction(real);
  std::optional<CommInfo> info = describe_real_comm(real, comm);

  const Library::Lock held = lock_for_change();
  if (ObservedComm* const known = at_address(comm)) return known;
  ObservedComm& observed = all_.try_emplace(comm, comm).first->second;
  const Time time = now();
  HcclComm twin = nullptr;
  if (info) {
    info->identity = origin.identity;
    info->parent_identity = origin.parent_identity;
    if (origin.size == info->size) info->parent_ranks = origin.parent_ranks;
    info->created = time;
    if (library.get().create(held, {.info = *info}, twin) == HCCL_SUCCESS) infos_[twin] = *info;
    choose_oldest_twins();
  }
  observed.device = info ? info->device : 0;
  observed.latest_report = observed.discovered = time;
  observed.has_our_clock = chosen_clock == real.clock;
  observed.named_by = 0;
  observed.shares_name = observed.launching_several = false;
  observed.registered = observed.launching = 0;
  observed.graph_twins[0] = observed.graph_twins[1] = nullptr;
  observed.twin = observed.launching_on = twin;
  by_handle_.add(key_of(comm), observed);
  return &observed;
}

ObservedComm* ObservedComms::find_on_this_device(const char* name, std::uint64_t hash) {
  const std::uint64_t wanted = hash + current_device();
  ObservedComm* found = by_name_.find(hash, [&](const ObservedComm& other) { return other.name_and_device == wanted; });
  if (found == nullptr) found = discover_by_name(name, hash);
  if (found != nullptr) found->named_by = this_thread_id();
  return found;
}

ObservedComm* ObservedComms::discover_by_name(const char* name, std::uint64_t hash) {
  const RealHccl& real = real_hccl();
  HcclComm comm = nullptr;
  if (real.comm_named == nullptr || real.comm_named(name, &comm) != HCCL_SUCCESS || comm == nullptr) return nullptr;
  ObservedComm* observed = at_address(comm);
  if (observed == nullptr) observed = discover(comm);

  const Library::Lock held = lock_for_change();
  if (observed->name_hash != 0 || at_address(comm) == nullptr) return observed;
  if (ObservedComm* const namesake = with_name(hash)) observed->shares_name = namesake->shares_name = true;
  observed->name_hash = hash;
  observed->name_and_device = hash + observed->device;
  by_name_.add(hash, *observed);
  return observed;
}

void ObservedComms::retire(HcclComm comm, std::optional<HcclComm> twin) {
  Library::Lock held = lock_for_change();
  ObservedComm* const observed = at_address(comm);
  if (observed == nullptr || (twin && *twin != observed->twin)) return;
  by_handle_.remove(key_of(comm), *observed);
  by_name_.remove(observed->name_hash.exchange(0), *observed);
  observed->name_and_device = 0;
  infos_.erase(observed->twin);
  choose_oldest_twins();
  for (HcclComm each : {observed->twin.load(), observed->graph_twins[0].load(), observed->graph_twins[1].load()}) {
    if (each != nullptr) library.get().destroy(held, each);
  }
  const bool was_last = !library.get().has_communicators(held);
  held.unlock();
  // After its last communicator a process may end with an `_exit` that we do not see.
  if (was_last) library.get().recorder().flush();
}

void ObservedComms::reopen(HcclComm comm) {
  CommInfo origin;
  if (const ObservedComm* const observed = find(comm)) {
    const Library::Lock held = lock_for_change();
    if (const auto known = infos_.find(observed->twin); known != infos_.end()) origin = known->second;
  }
  ++origin.identity;
  retire(comm);
  discover(comm, origin);
}

HcclComm ObservedComms::open_twin(ObservedComm& observed, CommRole role) {
  std::atomic<HcclComm>& twin = observed.twin_for(role);
  if (twin != nullptr) return twin;
  const Library::Lock held = lock_for_change();
  const auto known = infos_.find(observed.twin);
  if (twin != nullptr || known == infos_.end()) return twin;
  CommInfo info = known->second;
  info.role = role;
  HcclComm made = nullptr;
  library.get().create(held, {.info = std::move(info)}, made);
  return twin = made;
}

HcclComm ObservedComms::open_creation(const HcclDiagCreation& creation) {
  find_ascend_runtime();
  prefer_clock(real_hccl().clock);
  CommInfo info{.rank = creation.rank,
                .size = std::max(creation.rank_count, creation.rank + 1),
                .global_rank = no_rank,
                .device = current_device(),
                .observed = true,
                .role = CommRole::creation};
  if (info.device >= device_count) return nullptr;
  if (creation.name != nullptr) info.name.assign(creation.name, strnlen(creation.name, max_comm_name));

  const Library::Lock held = lock_for_change();
  const ObservedComm* const parent = creation.parent == nullptr ? nullptr : find(creation.parent);
  if (const auto known = parent == nullptr ? infos_.end() : infos_.find(parent->twin); known != infos_.end()) {
    info.parent_identity = known->second.identity;
  }
  if (creation.parent_ranks != nullptr) {
    info.parent_ranks.assign(creation.parent_ranks, creation.parent_ranks + creation.rank_count);
  }
  info.identity =
      hash_bytes(text("{} {} {} {}", creation.identity, creation.rank_count, info.parent_identity, info.name));
  if (info.name.empty()) info.name = text("unnamed-{:08x}", info.identity >> 32);

  HcclComm pending = nullptr;
  if (library.get().create(held, {.info = info}, pending) == HCCL_SUCCESS) infos_[pending] = std::move(info);
  return pending;
}

void ObservedComms::close_creation(HcclComm pending, HcclComm made) {
  CommInfo origin;
  {
    const Library::Lock held = lock_for_change();
    const auto known = infos_.find(pending);
    if (known == infos_.end() || known->second.role != CommRole::creation) return;
    origin = std::move(infos_.extract(known).mapped());
    library.get().destroy(held, pending);
  }
  if (made != nullptr && at_address(made) == nullptr) discover(made, origin);
}

HcclComm ObservedComms::twin_on_this_device() const {
  if (HcclComm only = only_devices_twin_) return only;
  const std::uint32_t device = current_device();
  return device < device_count ? oldest_twins_[device].load() : nullptr;
}

void ObservedComms::choose_oldest_twins() {
  std::map<std::uint32_t, std::pair<Time, HcclComm>> oldest;
  for (const auto& [twin, info] : infos_) {
    if (info.role != CommRole::ordinary) continue;
    auto& of_device = oldest.try_emplace(info.device, info.created, twin).first->second;
    if (info.created < of_device.first) of_device = {info.created, twin};
  }
  only_devices_twin_ = oldest.size() == 1 ? oldest.begin()->second.second : nullptr;
  for (std::uint32_t device = 0; device < device_count; ++device) {
    oldest_twins_[device] = oldest.contains(device) ? oldest[device].second : nullptr;
  }
}

}  // namespace hccl_diag::api
