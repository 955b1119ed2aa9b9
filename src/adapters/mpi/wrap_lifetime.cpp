// The beginning and the end of MPI.
#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;

WRAP(Init, int* argc, char*** argv) {
  const int result = REAL(Init)(argc, argv);
  if (result == success) Adapter::start();
  return result;
}

WRAP(Init_thread, int* argc, char*** argv, int required, int* provided) {
  const int result = REAL(Init_thread)(argc, argv, required, provided);
  if (result == success) Adapter::start();
  return result;
}

WRAP(Finalize, void) {
  int result = success;
  {
    Call call(Comm{Adapter::current() != nullptr ? abi().world : 0}, Mode::blocking, CALL_SITE);
    call.begin_collective(describe::without_data, HCCL_DIAG_FINALIZE);
    result = call.returned(REAL(Finalize)());
  }
  Adapter::stop();
  return result;
}

// MPI_Abort ends the process without running its exit handlers.
WRAP(Abort, Comm comm, int code) {
  if (Adapter::current() != nullptr) hccl_diag_flush();
  return REAL(Abort)(comm, code);
}
