#include "host/observed_comms.hpp"

#include <algorithm>
#include <cstring>

#include "host/ascend_runtime.hpp"
#include "host/clock.hpp"
#include "host/library.hpp"
#include "support/text.hpp"

namespace hccl_diag::api {
namespace {

HcclResult on_comm_state(HcclComm comm, int phase, void* /*context*/) {
  // HCCL may still report on it while destroying it, and that must not discover it anew.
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

  const std::lock_guard lock(mutex_);
  if (ObservedComm* const known = by_handle_.find(key_of(comm))) return known;
  if (unused_.empty()) unused_.push_back(&all_.emplace_back());
  ObservedComm* const observed = std::construct_at(unused_.back());
  unused_.pop_back();
  observed->latest_report = observed->discovered = now();
  observed->has_our_clock = chosen_clock == real.clock;
  if (info) {
    observed->device = info->device;
    info->identity = origin.identity;
    info->parent_identity = origin.parent_identity;
    if (origin.size == info->size) info->parent_ranks = origin.parent_ranks;
    info->created = observed->discovered;
    if (library.get().create({.info = *info}, observed->twin) == HCCL_SUCCESS) infos_[observed->twin] = *info;
    observed->launching_on = observed->twin;
    choose_oldest_twins();
  }
  by_handle_.add(key_of(comm), *observed);
  return observed;
}

ObservedComm* ObservedComms::find_on_this_device(const char* name, std::uint64_t hash) {
  const std::uint32_t device = current_device();
  ObservedComm* found = by_name_.find(hash, [&](const ObservedComm& other) { return other.device == device; });
  if (found == nullptr) found = discover_by_name(name, hash);
  if (found != nullptr) found->named_by = this_thread_id();
  return found;
}

ObservedComm* ObservedComms::discover_by_name(const char* name, std::uint64_t hash) {
  const RealHccl& real = real_hccl();
  HcclComm comm = nullptr;
  if (real.comm_named == nullptr || real.comm_named(name, &comm) != HCCL_SUCCESS || comm == nullptr) return nullptr;
  ObservedComm* observed = by_handle_.find(key_of(comm));
  if (observed == nullptr) observed = discover(comm);

  const std::lock_guard lock(mutex_);
  if (observed->name_hash) return observed;
  if (ObservedComm* const namesake = by_name_.find(hash)) observed->shares_name = namesake->shares_name = true;
  by_name_.add(observed->name_hash.emplace(hash), *observed);
  return observed;
}

void ObservedComms::retire(HcclComm comm, std::optional<HcclComm> twin) {
  const std::lock_guard lock(mutex_);
  ObservedComm* const observed = by_handle_.find(key_of(comm));
  if (observed == nullptr || twin.value_or(observed->twin) != observed->twin) return;
  by_handle_.remove(key_of(comm), *observed);
  if (observed->name_hash) by_name_.remove(*observed->name_hash, *observed);
  infos_.erase(observed->twin);
  choose_oldest_twins();
  for (HcclComm each : {observed->twin, observed->graph_twins[0].load(), observed->graph_twins[1].load()}) {
    if (each != nullptr) library.get().destroy(each);
  }
  unused_.push_back(observed);
}

void ObservedComms::reopen(HcclComm comm) {
  CommInfo origin;
  if (const ObservedComm* const observed = find(comm)) {
    const std::lock_guard lock(mutex_);
    if (const auto known = infos_.find(observed->twin); known != infos_.end()) origin = known->second;
  }
  ++origin.identity;
  retire(comm);
  discover(comm, origin);
}

HcclComm ObservedComms::open_twin(ObservedComm& observed, CommRole role) {
  std::atomic<HcclComm>& twin = observed.twin_for(role);
  if (twin != nullptr) return twin;
  const std::lock_guard lock(mutex_);
  const auto known = infos_.find(observed.twin);
  if (twin != nullptr || known == infos_.end()) return twin;
  CommInfo info = known->second;
  info.role = role;
  HcclComm made = nullptr;
  library.get().create({.info = std::move(info)}, made);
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

  const std::lock_guard lock(mutex_);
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
  if (library.get().create({.info = info}, pending) == HCCL_SUCCESS) infos_[pending] = std::move(info);
  return pending;
}

void ObservedComms::close_creation(HcclComm pending, HcclComm made) {
  CommInfo origin;
  {
    const std::lock_guard lock(mutex_);
    const auto known = infos_.find(pending);
    if (known == infos_.end() || known->second.role != CommRole::creation) return;
    origin = std::move(infos_.extract(known).mapped());
    library.get().destroy(pending);
  }
  if (made != nullptr && by_handle_.find(key_of(made)) == nullptr) discover(made, origin);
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
