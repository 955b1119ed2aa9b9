#include "adapters/mpi/completion.hpp"

#include <algorithm>
#include <utility>

namespace hccl_diag::mpi {
namespace {

/// Whether a call on several requests got as far as looking at them.
bool has_statuses(int result) { return result == MPI_SUCCESS || result == MPI_ERR_IN_STATUS; }

int error_of(const MPI_Status& status, int result) { return result == MPI_SUCCESS ? result : status.MPI_ERROR; }

}  // namespace

// A callback that runs inside MPI may complete the application's requests, so nested calls are followed too.
Completion::Completion(Waits waits, int count, const MPI_Request* requests, MPI_Status* statuses, int status_count)
    : waits_(waits), statuses_(statuses) {
  Adapter* adapter = Adapter::current();
  if (adapter == nullptr || count <= 0 || requests == nullptr) return;
  MPI_Request* handles = handle_room_.reserve(static_cast<std::size_t>(count));
  const bool ignored = statuses == MPI_STATUS_IGNORE;
  MPI_Status* kept = ignored ? status_room_.reserve(static_cast<std::size_t>(status_count)) : statuses;
  if (handles == nullptr || kept == nullptr) return;

  adapter_ = adapter;
  moment_ = adapter->now();
  handles_ = {handles, std::copy_n(requests, count, handles)};
  statuses_ = kept;
  if (waits != Waits::never)
    adapter->mark(handles_, waits == Waits::for_all ? HCCL_DIAG_WAITING : HCCL_DIAG_WAITING_ANY);
}

void Completion::end(int index, const MPI_Status& status, int error) {
  if (index < 0 || std::cmp_greater_equal(index, handles_.size()) || error == MPI_ERR_PENDING) return;
  MPI_Request handle = std::exchange(handles_[static_cast<std::size_t>(index)], MPI_REQUEST_NULL);
  const HcclDiagOutcome success = waits_ == Waits::never ? HCCL_DIAG_SEEN_COMPLETE : HCCL_DIAG_COMPLETED;
  adapter_->complete(handle, moment_, error == MPI_SUCCESS ? success : HCCL_DIAG_FAILED, status);
}

int Completion::resume(int result) {
  if (waits_ == Waits::for_any || (waits_ == Waits::for_all && result != MPI_SUCCESS)) {
    adapter_->mark(handles_, HCCL_DIAG_RESUMED);
  }
  return result;
}

int Completion::one_ended(int result, const int* done) {
  if (adapter_ != nullptr && (done == nullptr || *done != 0)) end(0, *statuses_, result);
  return result;
}

int Completion::all_ended(int result, const int* done) {
  if (adapter_ == nullptr) return result;
  if (has_statuses(result) && (done == nullptr || *done != 0)) {
    for (int index = 0; std::cmp_less(index, handles_.size()); ++index) {
      end(index, statuses_[index], error_of(statuses_[index], result));
    }
  }
  return resume(result);
}

int Completion::any_ended(int result, const int* index) {
  if (adapter_ == nullptr) return result;
  if (index != nullptr) end(*index, *statuses_, result);
  return resume(result);
}

int Completion::some_ended(int result, const int* count, const int* indices) {
  if (adapter_ == nullptr) return result;
  if (has_statuses(result) && *count != MPI_UNDEFINED) {
    for (int nth = 0; nth < *count; ++nth) end(indices[nth], statuses_[nth], error_of(statuses_[nth], result));
  }
  return resume(result);
}

}  // namespace hccl_diag::mpi
