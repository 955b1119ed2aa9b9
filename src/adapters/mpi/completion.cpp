#include "adapters/mpi/completion.hpp"

#include <algorithm>
#include <utility>

namespace hccl_diag::mpi {
namespace {

/// Whether a call on several requests got as far as looking at them.
bool has_statuses(int result) { return result == success || result == abi().error_in_status; }

int error_of(const Status* status, int result) { return result == success ? result : abi().error_of(status); }

}  // namespace

// A callback that runs inside MPI may complete the application's requests, so nested calls are followed too.
Completion::Completion(Waits waits, int count, const RequestSlot* requests, Status* statuses, int status_count)
    : inside_(waits == Waits::polls_all || waits == Waits::polls_any), waits_(waits), statuses_(statuses) {
  Adapter* adapter = Adapter::current();
  if (adapter == nullptr || count <= 0 || requests == nullptr) return;
  Handle* handles = handle_room_.reserve(static_cast<std::size_t>(count));
  const bool ignored = abi().is_ignored(statuses);
  Status* kept =
      ignored ? reinterpret_cast<Status*>(status_room_.reserve(static_cast<std::size_t>(status_count))) : statuses;
  if (handles == nullptr || kept == nullptr) return;

  adapter_ = adapter;
  moment_ = adapter->now();
  handles_ = {handles, static_cast<std::size_t>(count)};
  for (std::size_t index = 0; index < handles_.size(); ++index) handles[index] = abi().load(requests, index);
  statuses_ = kept;
  if (!is_poll()) adapter->mark(handles_, waits == Waits::for_all ? HCCL_DIAG_WAITING : HCCL_DIAG_WAITING_ANY);
}

void Completion::end(int index, const Status* status, int error) {
  if (index < 0 || std::cmp_greater_equal(index, handles_.size()) || error == abi().error_pending) return;
  Handle handle = std::exchange(handles_[static_cast<std::size_t>(index)], 0);
  // A thread that waits by polling sees the end as it happens.
  const HcclDiagOutcome good = is_poll() && !polling::is_waiting() ? HCCL_DIAG_SEEN_COMPLETE : HCCL_DIAG_COMPLETED;
  has_ended_op_ |= adapter_->complete(handle, moment_, error == success ? good : HCCL_DIAG_FAILED, status);
}

int Completion::resume(int result) {
  if (waits_ == Waits::for_any || (waits_ == Waits::for_all && result != success)) {
    adapter_->mark(handles_, HCCL_DIAG_RESUMED);
  }
  return result;
}

int Completion::polled(int result, bool has_found) {
  if (!is_poll() || inside_.adapter() == nullptr) return result;
  // A loop may also poll requests that have long ended.
  if (has_ended_op_) polling::stop();
  if (has_found || result != success) return result;
  std::uint64_t target = 0;
  for (const Handle handle : handles_) target = (target + handle) * 0x9E3779B97F4A7C15;
  if (!polling::failed(target)) return result;
  const bool needs_all = waits_ == Waits::polls_all && handles_.size() > 1;
  best_effort([&] {
    polling::wait_for(target, adapter_->ops_of(handles_), needs_all ? HCCL_DIAG_WAITING : HCCL_DIAG_WAITING_ANY);
  });
  return result;
}

int Completion::one_ended(int result, const int* done) {
  if (adapter_ == nullptr) return result;
  const bool has_ended = done == nullptr || *done != 0;
  if (has_ended) end(0, statuses_, result);
  return polled(result, has_ended);
}

int Completion::all_ended(int result, const int* done) {
  if (adapter_ == nullptr) return result;
  if (has_statuses(result) && (done == nullptr || *done != 0)) {
    for (int index = 0; std::cmp_less(index, handles_.size()); ++index) {
      const Status* status = abi().status_at(statuses_, index);
      end(index, status, error_of(status, result));
    }
  }
  return polled(resume(result), done == nullptr || *done != 0);
}

int Completion::any_ended(int result, const int* index, const int* done) {
  if (adapter_ == nullptr) return result;
  if (index != nullptr) end(*index, statuses_, result);
  return polled(resume(result), done == nullptr || *done != 0);
}

int Completion::some_ended(int result, const int* count, const int* indices) {
  if (adapter_ == nullptr) return result;
  if (has_statuses(result) && *count != undefined) {
    for (int nth = 0; nth < *count; ++nth) {
      const Status* status = abi().status_at(statuses_, nth);
      end(indices[nth], status, error_of(status, result));
    }
  }
  return polled(resume(result), result != success || *count != 0);
}

}  // namespace hccl_diag::mpi
