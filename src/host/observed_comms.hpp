#pragma once

#include <atomic>
#include <cstring>
#include <map>
#include <optional>

#include "events/comm.hpp"
#include "host/key_table.hpp"
#include "host/lazy_instance.hpp"
#include "host/library.hpp"
#include "host/real_hccl.hpp"
#include "host/this_thread.hpp"
#include "support/hash.hpp"

namespace hccl_diag::api {

/// A communicator of the real HCCL. Its ops are recorded through a communicator of ours, which is called its twin.
///
/// Callers use it without a lock, even while another thread destroys the communicator. So it is constructed once,
/// belongs to one address of HCCL's for ever, and has only atomic fields besides that address. A late caller therefore
/// finds a destroyed twin, which refuses the call, or the communicator that HCCL has since put at the same address.
struct ObservedComm {
  explicit ObservedComm(HcclComm of_hccl) : address(of_hccl) {}

  const HcclComm address;
  std::atomic<HcclComm> twin = nullptr;  ///< Null if HCCL would not describe the communicator.
  std::atomic<std::uint32_t> device = 0;
  std::atomic<Time> discovered = 0;
  std::atomic<bool> has_our_clock = false;  ///< False if HCCL's clock gave no time, or ours was chosen before it.

  // These four are zero until a Register has named the communicator.
  std::atomic<std::uint64_t> name_hash = 0;
  std::atomic<std::uint64_t> name_and_device = 0;  ///< Their sum, so that one load checks both.
  std::atomic<ThreadId> named_by = 0;     ///< The thread for which that name is known to mean this communicator.
  std::atomic<bool> shares_name = false;  ///< Another device has had one of the same name.

  // HCCL allows one launch at a time on a communicator, so these only have to be free of data races.
  std::atomic<HcclDiagToken> registered = 0;  ///< The op that Register began, until its ReportOp.
  std::atomic<HcclDiagToken> launching = 0;   ///< The op that hccl_diag_op_begin began last, until it is launched.
  std::atomic<bool> launching_several = false;
  std::atomic<HcclComm> launching_on = nullptr;  ///< The twin that has that op, or `twin` if there is none.
  std::atomic<Time> latest_report = 0;

  /// The twins for the ops that are captured into a graph, and for the replays of graphs. Each is null until it is
  /// needed.
  std::atomic<HcclComm> graph_twins[2] = {};

  std::atomic<HcclComm>& twin_for(CommRole role) { return graph_twins[role == CommRole::replays ? 1 : 0]; }
  /// The twin that gets what HCCL registers and reports now.
  HcclComm target() const { return launching_on.load(std::memory_order_acquire); }
};

/// Learns each of the real HCCL's communicators when it is first used, and forgets it when it is destroyed. In between
/// it is found without a lock and without asking HCCL. Lookups give null for one that cannot be recorded.
class ObservedComms {
 public:
  /// Never touches the communicator, which may have been destroyed.
  ObservedComm* find(HcclComm comm) const { return recordable(at_address(comm)); }

  /// `comm` must be alive.
  ObservedComm* find_or_discover(HcclComm comm) {
    ObservedComm* const known = at_address(comm);
    return recordable(known != nullptr ? known : discover(comm));
  }

  /// Finds the one that `name` means on the calling thread's device. The devices of one process may each have one of
  /// that name. A thread keeps to its device, so the runtime is asked only for another thread or a name known to be
  /// shared.
  ObservedComm* find_or_discover(const char* name) {
    const std::uint64_t hash = hash_bytes({name, strnlen(name, max_comm_name)});
    ObservedComm* const known = with_name(hash);
    const bool is_sure = known != nullptr && !known->shares_name && known->named_by == this_thread_id();
    return recordable(is_sure ? known : find_on_this_device(name, hash));
  }

  /// Does nothing if `twin` is given and the address now belongs to another communicator.
  void retire(HcclComm comm, std::optional<HcclComm> twin = std::nullopt);

  /// Gives the communicator new twins, whose ops count from 1.
  void reopen(HcclComm comm);

  /// The twin for captured ops or for replays, which is made on first use. Null if it cannot be.
  HcclComm open_twin(ObservedComm& observed, CommRole role);

  /// Makes the communicator that stands for one which HCCL is about to make. Null if it cannot be made.
  HcclComm open_creation(const HcclDiagCreation& creation);
  /// Destroys it again, and discovers `made` unless that is null.
  void close_creation(HcclComm pending, HcclComm made);

  /// The twin of the oldest communicator on the calling thread's device, or null.
  HcclComm twin_on_this_device() const;

 private:
  static std::uint64_t key_of(HcclComm comm) { return reinterpret_cast<std::uintptr_t>(comm); }
  static ObservedComm* recordable(ObservedComm* comm) {
    return comm != nullptr && comm->twin != nullptr ? comm : nullptr;
  }

  ObservedComm* at_address(HcclComm comm) const {
    return by_handle_.find(key_of(comm), [&](const ObservedComm& found) { return found.address == comm; });
  }
  ObservedComm* with_name(std::uint64_t hash) const {
    return by_name_.find(hash, [&](const ObservedComm& found) { return found.name_hash == hash; });
  }

  [[gnu::noinline, gnu::cold]] ObservedComm* discover(HcclComm comm, const CommInfo& origin = {});
  [[gnu::noinline]] ObservedComm* find_on_this_device(const char* name, std::uint64_t hash);
  ObservedComm* discover_by_name(const char* name, std::uint64_t hash);
  void choose_oldest_twins();

  KeyTable<ObservedComm> by_handle_;
  KeyTable<ObservedComm> by_name_;
  std::atomic<HcclComm> oldest_twins_[device_count] = {};
  std::atomic<HcclComm> only_devices_twin_ = nullptr;  ///< Null unless all are on one device.

  // Changes, and all use of these two, need the library's lock. No communicator of HCCL is used while it is held,
  // because HCCL calls us with its own locks held.
  std::map<HcclComm, ObservedComm> all_;  ///< Has an entry for each address at which HCCL has had a communicator.
  std::map<HcclComm, CommInfo> infos_;    ///< Describes each `twin`, and each creation that is under way.
};

inline constinit LazyInstance<ObservedComms> observed_comms;

}  // namespace hccl_diag::api
