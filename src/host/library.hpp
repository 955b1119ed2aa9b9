#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "host/comm_table.hpp"
#include "host/lazy_instance.hpp"
#include "host/recorder.hpp"

namespace hccl_diag::api {

/// Creates and destroys communicators, and sees the process through fork and exit. It is never destroyed. The child
/// of a fork abandons it, and gets a new one if it needs one.
class Library {
 public:
  struct NewComm {
    CommInfo info;  ///< `global_rank` may be unknown. `id` and `created` are filled in.
    bool legacy = false;
    std::uint32_t dpu_stream = 0;
  };

  /// What a framework knows of a communicator of the real HCCL.
  struct Group {
    std::string label;
    std::vector<Rank> members;
  };

  using Lock = std::unique_lock<std::mutex>;

  /// Takes the library's only lock, which covers start-up and the making and destroying of communicators. No op on a
  /// known communicator takes it. An actor cannot do this work: the first communicator starts the actors, a process
  /// that records nothing has none, and loading libprofapi on another thread would deadlock a caller inside `dlopen`.
  Lock lock();

  HcclResult create(NewComm comm, HcclComm& handle);
  HcclResult destroy(HcclComm handle);

  /// These two are for a caller that keeps state of its own under the lock. It has called `find_ascend_runtime` before
  /// taking the lock, and its communicators are not profiled by msprof.
  HcclResult create(const Lock& held, NewComm comm, HcclComm& handle);
  HcclResult destroy(const Lock& held, HcclComm handle);
  bool has_communicators(const Lock& /*held*/) const { return live_comms_ != 0; }

  void describe_group(std::string name, Group group);
  /// Gives the handle on which the process's own samples are recorded. It is made on first use.
  HcclResult open_process(HcclComm& handle);
  /// Notes in the crash ring that the Python interpreter was running at `time`. It takes no lock.
  void note_interpreter_runs(Time time) const;

  Recorder& recorder() { return recorder_; }

 private:
  CommTable::Entry* take_reusable_entry();
  void add_description(CommInfo& info) const;

  std::mutex mutex_;
  Recorder recorder_;
  std::map<std::string, Group> groups_;
  HcclComm process_ = nullptr;
  std::atomic<capture::InterpreterPage*> interpreter_ = nullptr;
  CommId last_id_ = no_comm;
  std::size_t live_comms_ = 0;
  std::deque<CommTable::Entry*> retired_;  ///< Those whose lanes are still being emptied come last.
  std::map<std::uint32_t, std::atomic<std::uint32_t>> dpu_tasks_by_stream_;
  /// Each device's rank in its first observed communicator, which serves as its global rank if no launcher gives one.
  std::map<std::uint32_t, Rank> first_observed_ranks_;
};

/// Empty until the process creates a communicator.
inline constinit LazyInstance<Library> library;

}  // namespace hccl_diag::api
