// Starting, waiting for, polling and freeing requests.
#include <algorithm>

#include "adapters/mpi/completion.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;
using Waits = Completion::Waits;

namespace {

template <class Start>
int start_requests(int count, const MPI_Request* requests, const void* call_site, Start start) {
  const InsideMpi inside;
  Adapter* adapter = inside.adapter();
  if (adapter == nullptr || count <= 0 || requests == nullptr) return start();

  const std::span handles(requests, static_cast<std::size_t>(count));
  Scratch<MPI_Request> room;
  MPI_Request* before = room.reserve(handles.size());
  if (before == nullptr) return start();
  std::copy(handles.begin(), handles.end(), before);

  const Adapter::Moment moment = adapter->now();
  adapter->begin_persistent(handles, call_site);
  const int result = start();
  for (std::size_t index = 0; index < handles.size(); ++index) {
    if (result != MPI_SUCCESS) adapter->complete(before[index], moment, HCCL_DIAG_FAILED, {});
    // Open MPI swaps in a new request if the last buffered send is still on its way.
    if (handles[index] != before[index]) adapter->replace(before[index], moment, handles[index]);
  }
  adapter->mark(handles, HCCL_DIAG_LAUNCHED);
  return result;
}

/// A wait for any of N requests marks each of them twice, so a loop that drains them would record N squared events.
/// Many requests are therefore polled first, and marked only if the thread does have to wait.
bool worth_polling_first(int count) { return count > 8 && Adapter::current() != nullptr; }

}  // namespace

WRAP(Start, MPI_Request* request) {
  return start_requests(1, request, CALL_SITE, [&] { return REAL(Start)(request); });
}

WRAP(Startall, int count, MPI_Request requests[]) {
  return start_requests(count, requests, CALL_SITE, [&] { return REAL(Startall)(count, requests); });
}

WRAP(Request_free, MPI_Request* request) {
  if (Adapter* adapter = Adapter::current(); adapter != nullptr && request != nullptr) adapter->release(*request);
  return REAL(Request_free)(request);
}

WRAP(Test, MPI_Request* request, int* done, MPI_Status* status) {
  Completion call(Waits::never, 1, request, status, 1);
  return call.one_ended(REAL(Test)(request, done, call.statuses()), done);
}

WRAP(Testall, int count, MPI_Request requests[], int* done, MPI_Status statuses[]) {
  Completion call(Waits::never, count, requests, statuses, count);
  return call.all_ended(REAL(Testall)(count, requests, done, call.statuses()), done);
}

WRAP(Testany, int count, MPI_Request requests[], int* index, int* done, MPI_Status* status) {
  Completion call(Waits::never, count, requests, status, 1);
  return call.any_ended(REAL(Testany)(count, requests, index, done, call.statuses()), index);
}

WRAP(Testsome, int count, MPI_Request requests[], int* ended, int indices[], MPI_Status statuses[]) {
  Completion call(Waits::never, count, requests, statuses, count);
  return call.some_ended(REAL(Testsome)(count, requests, ended, indices, call.statuses()), ended, indices);
}

WRAP(Wait, MPI_Request* request, MPI_Status* status) {
  Completion call(Waits::for_all, 1, request, status, 1);
  return call.one_ended(REAL(Wait)(request, call.statuses()), nullptr);
}

WRAP(Waitall, int count, MPI_Request requests[], MPI_Status statuses[]) {
  Completion call(Waits::for_all, count, requests, statuses, count);
  return call.all_ended(REAL(Waitall)(count, requests, call.statuses()), nullptr);
}

WRAP(Waitany, int count, MPI_Request requests[], int* index, MPI_Status* status) {
  if (worth_polling_first(count)) {
    int done = 0;
    Completion poll(Waits::never, count, requests, status, 1);
    const int result = poll.any_ended(REAL(Testany)(count, requests, index, &done, poll.statuses()), index);
    if (result != MPI_SUCCESS || done != 0) return result;
  }
  Completion call(Waits::for_any, count, requests, status, 1);
  return call.any_ended(REAL(Waitany)(count, requests, index, call.statuses()), index);
}

WRAP(Waitsome, int count, MPI_Request requests[], int* ended, int indices[], MPI_Status statuses[]) {
  if (worth_polling_first(count)) {
    Completion poll(Waits::never, count, requests, statuses, count);
    const int result =
        poll.some_ended(REAL(Testsome)(count, requests, ended, indices, poll.statuses()), ended, indices);
    if (result != MPI_SUCCESS || *ended != 0) return result;
  }
  Completion call(Waits::for_any, count, requests, statuses, count);
  return call.some_ended(REAL(Waitsome)(count, requests, ended, indices, call.statuses()), ended, indices);
}
