// The calls on windows that may wait. A window counts as a communicator of its own. A wait for a lock is for whoever
// holds it, and an MPI may put that wait off until a flush or the unlock, so none of these ops names a peer.
#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;

// clang-format off

#define NEW_WINDOW(wrap, name, parameters, arguments)                          \
  wrap(name, (UNPACK parameters, HandleSlot* window),                          \
    Derivation call(comm, HCCL_DIAG_WINDOW_CREATE, Mode::blocking, CALL_SITE); \
    return call.copied(real(UNPACK arguments, window), "window", window);)

NEW_WINDOW(WRAP_BOTH_COUNTS, Win_create, (void* base, Offset size, Count unit, Opaque info, Comm comm),
           (base, size, unit, info, comm))
NEW_WINDOW(WRAP_BOTH_COUNTS, Win_allocate, (Offset size, Count unit, Opaque info, Comm comm, void* base),
           (size, unit, info, comm, base))
NEW_WINDOW(WRAP_BOTH_COUNTS, Win_allocate_shared, (Offset size, Count unit, Opaque info, Comm comm, void* base),
           (size, unit, info, comm, base))
NEW_WINDOW(WRAP_INT_COUNTS, Win_create_dynamic, (Opaque info, Comm comm), (info, comm))

#define WINDOW_WAIT(name, kind, parameters, arguments)  \
  WRAP(name, UNPACK parameters) {                       \
    Call call(window, Mode::blocking, CALL_SITE);       \
    call.begin_wait(kind);                              \
    return call.returned(REAL(name)(UNPACK arguments)); \
  }

WINDOW_WAIT(Win_fence, HCCL_DIAG_WINDOW_FENCE, (int hints, Window window), (hints, window))
WINDOW_WAIT(Win_lock, HCCL_DIAG_WINDOW_LOCK, (int how, int rank, int hints, Window window), (how, rank, hints, window))
WINDOW_WAIT(Win_lock_all, HCCL_DIAG_WINDOW_LOCK, (int hints, Window window), (hints, window))
WINDOW_WAIT(Win_unlock, HCCL_DIAG_WINDOW_SYNC, (int rank, Window window), (rank, window))
WINDOW_WAIT(Win_unlock_all, HCCL_DIAG_WINDOW_SYNC, (Window window), (window))
WINDOW_WAIT(Win_flush, HCCL_DIAG_WINDOW_SYNC, (int rank, Window window), (rank, window))
WINDOW_WAIT(Win_flush_all, HCCL_DIAG_WINDOW_SYNC, (Window window), (window))
WINDOW_WAIT(Win_flush_local, HCCL_DIAG_WINDOW_SYNC, (int rank, Window window), (rank, window))
WINDOW_WAIT(Win_flush_local_all, HCCL_DIAG_WINDOW_SYNC, (Window window), (window))
WINDOW_WAIT(Win_start, HCCL_DIAG_WINDOW_SYNC, (Opaque group, int hints, Window window), (group, hints, window))
WINDOW_WAIT(Win_complete, HCCL_DIAG_WINDOW_SYNC, (Window window), (window))
WINDOW_WAIT(Win_wait, HCCL_DIAG_WINDOW_SYNC, (Window window), (window))

// clang-format on

WRAP(Win_test, Window window, int* done) {
  constexpr int anyone = -1;
  Probe call(window, HCCL_DIAG_WINDOW_SYNC, anyone, any_tag, CALL_SITE);
  return call.returned(REAL(Win_test)(window, done), done, nullptr);
}

WRAP(Win_free, HandleSlot* window) {
  const Handle freed = Adapter::current() != nullptr && window != nullptr ? abi().load(window) : 0;
  Call call(Window{freed}, Mode::blocking, CALL_SITE);
  call.begin_collective(describe::without_data, HCCL_DIAG_WINDOW_FREE);
  if (call.comm()) call.adapter()->remove(freed);
  return call.returned(REAL(Win_free)(window));
}
