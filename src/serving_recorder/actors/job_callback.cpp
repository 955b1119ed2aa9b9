#include "serving_recorder/actors/job_callback.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <unistd.h>

namespace hccl_diag::serving_recorder {
namespace {

/// Python frees its callbacks well before the process's exit handlers tell us to stop.
bool python_is_shutting_down() {
  for (const char* name : {"Py_IsFinalizing", "_Py_IsFinalizing"}) {  // From Python 3.13, and before.
    if (void* is_finalizing = dlsym(RTLD_DEFAULT, name)) return reinterpret_cast<int (*)()>(is_finalizing)() != 0;
  }
  return false;
}

}  // namespace

void call_job(void (*callback)()) {
  if (python_is_shutting_down()) return;
  try {
    callback();
  } catch (const abi::__forced_unwind&) {
    // Python ends foreign threads with pthread_exit. Unwinding through the actor's loop would abort the process.
    for (;;) pause();
  }
}

}  // namespace hccl_diag::serving_recorder
