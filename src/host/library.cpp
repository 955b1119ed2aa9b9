#include "host/library.hpp"

#include <pthread.h>

#include <cstdlib>

#include "host/ascend_runtime.hpp"
#include "host/boundary.hpp"
#include "host/clock.hpp"

namespace hccl_diag::api {
namespace {

/// If this many destroyed communicators wait for a pipeline that has stalled, new ones get no lane. Otherwise a job
/// that keeps making communicators would keep costing memory.
constexpr std::size_t most_unemptied_lanes = 64;

std::int32_t on_profiler_command(std::uint32_t control, void* data, std::uint32_t) {
  if (data == nullptr || control != profapi::Command::switch_control) return 1;
  guarded([&] {
    if (Library* current = library.find())
      current->recorder().on_profiler_command(*static_cast<profapi::Command*>(data));
    return HCCL_SUCCESS;
  });
  return 0;
}

void on_process_exit(int status, void*) {
  guarded([&] {
    if (Library* current = library.find()) current->recorder().on_exit(status);
    return HCCL_SUCCESS;
  });
}

[[gnu::destructor]] void on_library_finaliser() {
  guarded([] {
    if (Library* current = library.find()) current->recorder().on_finaliser();
    return HCCL_SUCCESS;
  });
}

/// The child has none of our threads, and the parent's files are not its to write.
void on_fork_in_child() {
  this_thread.id = 0;
  comm_table.abandon_all();
  library.forget();
}

void watch_for_fork() {
  static constinit std::atomic<bool> watching = false;
  if (!watching.exchange(true)) ::pthread_atfork(nullptr, nullptr, on_fork_in_child);
}

/// Exit handlers run in reverse, so call this after libprofapi is loaded: ours must run before its destructors.
void watch_for_exit() {
  static constinit std::atomic<bool> watching = false;
  if (!watching.exchange(true)) ::on_exit(on_process_exit, nullptr);
}

}  // namespace

Library::Lock Library::lock() {
  watch_for_fork();
  return Lock(mutex_);
}

HcclResult Library::create(NewComm comm, HcclComm& handle) {
  find_ascend_runtime();
  return create(lock(), std::move(comm), handle);
}

HcclResult Library::create(const Lock& /*held*/, NewComm comm, HcclComm& handle) {
  recorder_.start();
  CommInfo& info = comm.info;
  info.profiled = info.profiled && recorder_.connect_profiler(on_profiler_command);
  watch_for_exit();

  if (info.observed) add_description(info);
  if (info.global_rank == no_rank) info.global_rank = recorder_.process().rank;
  if (info.global_rank == no_rank && info.observed) {
    info.global_rank = first_observed_ranks_.try_emplace(info.device, info.rank).first->second;
  }
  if (info.global_rank == no_rank) info.global_rank = info.rank;
  info.id = ++last_id_;
  info.created = now();

  Communicator::Opening opening{.info = std::make_shared<const CommInfo>(std::move(info)),
                                .legacy = comm.legacy,
                                .pipeline = recorder_.pipeline(),
                                .loss = &recorder_.loss(),
                                .dpu_tasks = &dpu_tasks_by_stream_[comm.dpu_stream],
                                .dpu_stream = comm.dpu_stream};
  const bool has_stalled =
      retired_.size() >= most_unemptied_lanes && !retired_.back()->comm.is_reusable() && !recorder_.flush();
  opening.has_lane = opening.pipeline != nullptr && !has_stalled;
  CommTable::Entry* entry = take_reusable_entry();
  if (entry == nullptr) entry = comm_table.make_entry();
  if (entry == nullptr) return HCCL_E_UNAVAIL;

  if (recorder_.ring() != nullptr && opening.info->is_process) {
    interpreter_ = recorder_.ring()->add_interpreter();
  } else if (recorder_.ring() != nullptr) {
    opening.ring = recorder_.ring()->add(*opening.info);
  }
  opening.handle = handle = CommTable::next_handle(*entry);
  entry->comm.open(opening);
  if (!opening.info->is_process) ++live_comms_;
  if (!opening.info->observed && !opening.info->is_process) comm_table.link(*entry, handle, *opening.info);
  if (!opening.info->is_process) this_thread.device = opening.info->device;

  // Readers find a crash ring through its process's first segment, so that must exist before the first op.
  if (last_id_ == 1 && recorder_.is_capturing()) recorder_.flush();
  return HCCL_SUCCESS;
}

HcclResult Library::destroy(HcclComm handle) {
  Lock held = lock();
  const CommTable::Entry* const entry = comm_table.find(handle);
  const bool was_profiled = entry != nullptr && entry->comm.is_profiled();
  const HcclResult result = destroy(held, handle);
  const bool was_last = result == HCCL_SUCCESS && !has_communicators(held);
  held.unlock();
  // msprof may be shut down without a STOP, so it gets a communicator's last records at once. After its last
  // communicator a process may end with an `_exit` that we do not see.
  if (was_profiled || was_last) recorder_.flush();
  return result;
}

HcclResult Library::destroy(const Lock& /*held*/, HcclComm handle) {
  CommTable::Entry* const entry = comm_table.find(handle);
  if (entry == nullptr) return HCCL_E_PTR;
  Communicator& comm = entry->comm;
  comm_table.unlink(*entry);
  if (!comm.is_abandoned()) --live_comms_;
  const capture::CommRing ring = comm.close();
  if (ring.page() != nullptr) recorder_.ring()->retire(ring);
  if (comm.is_reusable()) {
    retired_.push_front(entry);
  } else if (!comm.is_abandoned()) {
    retired_.push_back(entry);
  }
  return HCCL_SUCCESS;
}

void Library::describe_group(std::string name, Group group) {
  const Lock held = lock();
  groups_[std::move(name)] = std::move(group);
}

void Library::add_description(CommInfo& info) const {
  const auto found = groups_.find(info.name);
  if (found == groups_.end() || found->second.members.size() != info.size || info.rank >= info.size) return;
  const Group& group = found->second;
  info.members = group.members;
  info.global_rank = group.members[info.rank];
  if (!group.label.empty()) info.name = (info.name + " (" + group.label + ")").substr(0, max_comm_name);
}

HcclResult Library::open_process(HcclComm& handle) {
  find_ascend_runtime();
  const Lock held = lock();
  const HcclResult result = process_ != nullptr ? HCCL_SUCCESS : create(held, {.info = {.is_process = true}}, process_);
  handle = process_;
  return result;
}

void Library::note_interpreter_runs(Time time) const {
  if (capture::InterpreterPage* page = interpreter_) std::atomic_ref(page->ran).store(time, std::memory_order_relaxed);
}

CommTable::Entry* Library::take_reusable_entry() {
  if (retired_.empty() || !retired_.front()->comm.is_reusable()) return nullptr;
  CommTable::Entry* const entry = retired_.front();
  retired_.pop_front();
  return entry;
}

}  // namespace hccl_diag::api
