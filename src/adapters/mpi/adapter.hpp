#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "adapters/mpi/comm_names.hpp"
#include "adapters/mpi/communicator.hpp"
#include "adapters/mpi/handle_table.hpp"
#include "adapters/mpi/polling.hpp"

namespace hccl_diag::mpi {

/// The op behind an MPI request.
struct Request {
  std::shared_ptr<Communicator> comm;
  HcclDiagOp op;
  HcclDiagToken token = 0;  ///< 0 while a persistent request is inactive.
  bool persistent = false;
  bool has_status = true;  ///< Whether MPI says which message ended it.
};

/// A message that a matching probe has taken, and that is yet to be received.
struct Message {
  std::shared_ptr<Communicator> comm;
  int source = 0;
  int tag = 0;
};

/// The communicators, requests and messages of this process, from MPI_Init to MPI_Finalize. Without memory, a
/// handle goes unrecorded.
class Adapter {
 public:
  using Moment = HandleTable<Handle, Request>::Moment;

  /// Null while nothing is recorded.
  static Adapter* current() { return current_.load(std::memory_order_acquire); }

  /// Call once MPI is initialised.
  static void start() noexcept;

  /// Call once MPI is finalised.
  static void stop() noexcept;

  /// Null for a communicator, file or window that is not recorded.
  std::shared_ptr<Communicator> find(Handle handle) noexcept;
  void add(Handle handle, std::string name, Membership membership);
  void add_group(Comm comm, std::string_view prefix, int tag);

  /// Call before MPI frees the communicator, file or window.
  void remove(Handle handle) noexcept;

  void add_request(Handle handle, Request request) noexcept;
  void begin_persistent(std::span<const Handle> handles, const void* call_site) noexcept;
  void mark(std::span<const Handle> handles, HcclDiagOpMark mark) noexcept;

  /// The active ops behind `handles`.
  std::vector<polling::Polled> ops_of(std::span<const Handle> handles);

  /// Call `now` before an MPI call that may complete requests. Pass the result to `complete`, which returns whether
  /// the request had an active op.
  Moment now() const { return requests_.now(); }
  bool complete(Handle handle, Moment moment, HcclDiagOutcome outcome, const Status* status) noexcept;
  void replace(Handle handle, Moment moment, Handle replacement) noexcept;

  /// Call before MPI frees the request.
  void release(Handle handle) noexcept;

  void add_message(Handle handle, Message message) noexcept;
  std::optional<Message> take_message(Handle handle) noexcept;

 private:
  Adapter();

  /// Each MPI call needs its communicator or request before it can go on, so an actor would make it wait far longer
  /// than this lock does. The lock is taken only under MPI_THREAD_MULTIPLE, and is never held while MPI might block.
  std::unique_lock<std::mutex> lock() { return threaded_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>(); }

  static inline std::atomic<Adapter*> current_ = nullptr;

  bool threaded_ = false;
  std::optional<Handle> already_complete_;  ///< Open MPI returns this one handle for all that is done at once.
  std::mutex mutex_;
  std::unordered_map<Handle, std::shared_ptr<Communicator>> communicators_;
  HandleTable<Handle, Request> requests_;
  HandleTable<Handle, Message> messages_;
  GroupNames group_names_;
};

/// Runs bookkeeping that may run out of memory. The application's call must go on regardless.
template <class Work>
void best_effort(Work work) noexcept {
  try {
    work();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace hccl_diag::mpi
