#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "api/host/key_table.hpp"
#include "api/host/lazy_instance.hpp"
#include "api/host/real_hccl.hpp"
#include "events/ids.hpp"

namespace hccl_diag::api {

/// A communicator of the real HCCL. It is reused and never freed.
struct ObservedComm {
  HcclComm twin = nullptr;  ///< Ours, through which it is recorded. Null if HCCL would not describe it.
  std::uint32_t device = 0;
  Time discovered = 0;

  std::optional<std::uint64_t> name_hash;  ///< Set once a Register has named it.
  std::atomic<ThreadId> named_by = 0;      ///< The thread for which that name is known to mean this communicator.

  // HCCL allows one launch at a time on a communicator, so these only have to be free of data races.
  std::atomic<HcclDiagToken> registered = 0;  ///< The op that Register began, until its ReportOp.
  std::atomic<HcclDiagToken> launching = 0;   ///< The op that hccl_diag_op_begin began last, until it is launched.
  std::atomic<bool> launching_several = false;
};

/// Learns each of the real HCCL's communicators when it is first used, and forgets it when it is destroyed. In between
/// it is found without a lock and without asking HCCL. Lookups give null for one that cannot be recorded.
class ObservedComms {
 public:
  /// Never touches the communicator, which may have been destroyed.
  ObservedComm* find(HcclComm comm) const { return recordable(by_handle_.find(key_of(comm))); }

  /// `comm` must be alive.
  ObservedComm* find_or_discover(HcclComm comm) {
    ObservedComm* const known = by_handle_.find(key_of(comm));
    return recordable(known != nullptr ? known : discover(comm));
  }

  /// The one that `name` means on the calling thread's device.
  ObservedComm* find_or_discover(const char* name);

  /// Does nothing if `twin` is given and the address now belongs to another communicator.
  void retire(HcclComm comm, std::optional<HcclComm> twin = std::nullopt);

 private:
  static std::uint64_t key_of(HcclComm comm) { return reinterpret_cast<std::uintptr_t>(comm); }
  static ObservedComm* recordable(ObservedComm* comm) { return comm != nullptr && comm->twin ? comm : nullptr; }

  ObservedComm* discover(HcclComm comm);
  ObservedComm* discover_by_name(const char* name, std::uint64_t hash);

  KeyTable<ObservedComm> by_handle_;
  KeyTable<ObservedComm> by_name_;

  std::mutex mutex_;  ///< For changes. HCCL is never called with it held, because HCCL calls us with its own locks.
  std::deque<ObservedComm> all_;
  std::vector<ObservedComm*> unused_;
};

inline constinit LazyInstance<ObservedComms> observed_comms;

}  // namespace hccl_diag::api
