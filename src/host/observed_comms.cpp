#include "host/observed_comms.hpp"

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

ObservedComm* ObservedComms::discover(HcclComm comm) {
  const RealHccl& real = real_hccl();
  find_ascend_runtime();
  prefer_clock(real.clock);
  watch_for_destruction(real);
  const std::optional<CommInfo> info = describe_real_comm(real, comm);

  const std::lock_guard lock(mutex_);
  if (ObservedComm* const known = by_handle_.find(key_of(comm))) return known;
  if (unused_.empty()) unused_.push_back(&all_.emplace_back());
  ObservedComm* const observed = std::construct_at(unused_.back());
  unused_.pop_back();
  observed->latest_report = observed->discovered = now();
  observed->has_our_clock = chosen_clock == real.clock;
  if (info) {
    observed->device = info->device;
    library.get().create({.info = *info}, observed->twin);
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
  if (observed->twin != nullptr) library.get().destroy(observed->twin);
  unused_.push_back(observed);
}

}  // namespace hccl_diag::api
