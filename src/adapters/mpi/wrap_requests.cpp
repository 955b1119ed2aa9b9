// Starting, waiting for, polling and freeing requests.
#include <utility>

#include "adapters/mpi/completion.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;
using Waits = Completion::Waits;

namespace {

template <class Start>
int start_requests(int count, const RequestSlot* requests, const void* call_site, Start start) {
  const InsideMpi inside;
  Adapter* adapter = inside.adapter();
  if (adapter == nullptr || count <= 0 || requests == nullptr) return start();

  Scratch<Handle> room;
  Handle* first = room.reserve(static_cast<std::size_t>(count));
  if (first == nullptr) return start();
  const std::span handles(first, static_cast<std::size_t>(count));
  for (std::size_t index = 0; index < handles.size(); ++index) handles[index] = abi().load(requests, index);

  const Adapter::Moment moment = adapter->now();
  adapter->begin_persistent(handles, call_site);
  const int result = start();
  for (std::size_t index = 0; index < handles.size(); ++index) {
    const Handle before = std::exchange(handles[index], abi().load(requests, index));
    if (result != success) adapter->complete(before, moment, HCCL_DIAG_FAILED, nullptr);
    // Open MPI swaps in a new request if the last buffered send is still on its way.
    if (handles[index] != before) adapter->replace(before, moment, handles[index]);
  }
  adapter->mark(handles, HCCL_DIAG_LAUNCHED);
  return result;
}

/// A wait for any of N requests marks each of them twice, so a loop that drains them would record N squared events.
/// Many requests are therefore polled first, and marked only if the thread does have to wait.
bool worth_polling_first(int count) { return count > 8 && Adapter::current() != nullptr; }

}  // namespace

WRAP(Start, RequestSlot* request) {
  return start_requests(1, request, CALL_SITE, [&] { return REAL(Start)(request); });
}

WRAP(Startall, int count, RequestSlot* requests) {
  return start_requests(count, requests, CALL_SITE, [&] { return REAL(Startall)(count, requests); });
}

WRAP(Request_free, RequestSlot* request) {
  if (Adapter* adapter = Adapter::current(); adapter != nullptr && request != nullptr)
    adapter->release(abi().load(request));
  return REAL(Request_free)(request);
}

WRAP(Test, RequestSlot* request, int* done, Status* status) {
  Completion call(Waits::polls_all, 1, request, status, 1);
  return call.one_ended(REAL(Test)(request, done, call.statuses()), done);
}

WRAP(Testall, int count, RequestSlot* requests, int* done, Status* statuses) {
  Completion call(Waits::polls_all, count, requests, statuses, count);
  return call.all_ended(REAL(Testall)(count, requests, done, call.statuses()), done);
}

WRAP(Testany, int count, RequestSlot* requests, int* index, int* done, Status* status) {
  Completion call(Waits::polls_any, count, requests, status, 1);
  return call.any_ended(REAL(Testany)(count, requests, index, done, call.statuses()), index, done);
}

WRAP(Testsome, int count, RequestSlot* requests, int* ended, int indices[], Status* statuses) {
  Completion call(Waits::polls_any, count, requests, statuses, count);
  return call.some_ended(REAL(Testsome)(count, requests, ended, indices, call.statuses()), ended, indices);
}

// This call leaves the request as it is, so the op is ended by the later wait and not here.
WRAP(Request_get_status, Opaque request, int* done, Status* status) {
  const Handle handle = Adapter::current() != nullptr ? abi().handle(request) : 0;
  Completion call(Waits::polls_all, 1, reinterpret_cast<const RequestSlot*>(&handle), status, 1);
  const int result = REAL(Request_get_status)(request, done, status);
  return result == success && *done == 0 ? call.one_ended(result, done) : result;
}

WRAP(Wait, RequestSlot* request, Status* status) {
  Completion call(Waits::for_all, 1, request, status, 1);
  return call.one_ended(REAL(Wait)(request, call.statuses()), nullptr);
}

WRAP(Waitall, int count, RequestSlot* requests, Status* statuses) {
  Completion call(Waits::for_all, count, requests, statuses, count);
  return call.all_ended(REAL(Waitall)(count, requests, call.statuses()), nullptr);
}

WRAP(Waitany, int count, RequestSlot* requests, int* index, Status* status) {
  if (worth_polling_first(count)) {
    int done = 0;
    Completion poll(Waits::polls_any, count, requests, status, 1);
    const int result = poll.any_ended(REAL(Testany)(count, requests, index, &done, poll.statuses()), index, &done);
    if (result != success || done != 0) return result;
  }
  Completion call(Waits::for_any, count, requests, status, 1);
  return call.any_ended(REAL(Waitany)(count, requests, index, call.statuses()), index, nullptr);
}

WRAP(Waitsome, int count, RequestSlot* requests, int* ended, int indices[], Status* statuses) {
  if (worth_polling_first(count)) {
    Completion poll(Waits::polls_any, count, requests, statuses, count);
    const int result =
        poll.some_ended(REAL(Testsome)(count, requests, ended, indices, poll.statuses()), ended, indices);
    if (result != success || *ended != 0) return result;
  }
  Completion call(Waits::for_any, count, requests, statuses, count);
  return call.some_ended(REAL(Waitsome)(count, requests, ended, indices, call.statuses()), ended, indices);
}
