#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "host/comm_table.hpp"
#include "host/lazy_instance.hpp"
#include "host/recorder.hpp"

namespace hccl_diag::api {

/// Creates and destroys communicators, and sees the process through fork and exit. Its lock is never taken on the path
/// of an op. It is never destroyed; the child of a fork abandons it, and gets a new one if it needs one.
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

  HcclResult create(NewComm comm, HcclComm& handle);
  HcclResult destroy(HcclComm handle);

  void describe_group(std::string name, Group group);
  HcclResult open_process(HcclComm& handle);
  /// Any thread may call it.
  void note_interpreter_runs(Time time) const;

  Recorder& recorder() { return recorder_; }

 private:
  CommTable::Entry* take_reusable_entry();
  void add_description(CommInfo& info) const;

  std::mutex mutex_;
  Recorder recorder_;
  std::map<std::string, Group> groups_;
  std::mutex process_mutex_;  ///< Taken before `mutex_`.
  HcclComm process_ = nullptr;
  std::atomic<capture::InterpreterPage*> interpreter_ = nullptr;
  CommId last_id_ = no_comm;
  std::deque<CommTable::Entry*> retired_;  ///< Those whose lanes are still being emptied come last.
  std::map<std::uint32_t, std::atomic<std::uint32_t>> dpu_tasks_by_stream_;
  /// By device. With no launcher to ask, a device's first communicator is taken to span the job.
  std::map<std::uint32_t, Rank> first_observed_ranks_;
};

/// Empty until the process creates a communicator.
inline constinit LazyInstance<Library> library;

}  // namespace hccl_diag::api
