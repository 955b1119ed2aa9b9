#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "adapters/mpi/call.hpp"

namespace hccl_diag::mpi {

/// Room for the length of one call: on the stack, unless it is large.
template <class Value>
class Scratch {
 public:
  /// Null if there is no memory.
  Value* reserve(std::size_t count) {
    if (count <= std::size(few_)) return few_;
    many_.reset(new (std::nothrow) Value[count]);
    return many_.get();
  }

 private:
  Value few_[32];
  std::unique_ptr<Value[]> many_;
};

/// One call of the MPI_Wait or MPI_Test families. It keeps the handles, which MPI overwrites, and sees to it that
/// there are statuses. A poll that finds nothing costs that, and a reading of the clock.
class Completion {
 public:
  enum class Waits : std::uint8_t { polls_all, polls_any, for_all, for_any };

  /// `statuses` has room for `status_count`, unless the application ignores them.
  Completion(Waits waits, int count, const RequestSlot* requests, Status* statuses, int status_count);

  /// To be passed to MPI.
  Status* statuses() const { return statuses_; }

  // Each of these takes what MPI returned, and returns it. `done` is null for a call that waits.

  int one_ended(int result, const int* done);
  int all_ended(int result, const int* done);
  int any_ended(int result, const int* index, const int* done);
  int some_ended(int result, const int* count, const int* indices);

 private:
  /// `error` is that of this request.
  void end(int index, const Status* status, int error);

  /// Says that the thread no longer waits for the requests that are left.
  int resume(int result);
  /// Counts a poll. `has_found` says whether any request had ended.
  int polled(int result, bool has_found);
  bool is_poll() const { return waits_ == Waits::polls_all || waits_ == Waits::polls_any; }

  InsideMpi inside_;
  Adapter* adapter_ = nullptr;
  Waits waits_;
  bool has_ended_op_ = false;
  Adapter::Moment moment_{};
  std::span<Handle> handles_;  ///< Those that have ended are 0.
  Status* statuses_;
  Scratch<Handle> handle_room_;
  Scratch<StatusRoom> status_room_;
};

}  // namespace hccl_diag::mpi
