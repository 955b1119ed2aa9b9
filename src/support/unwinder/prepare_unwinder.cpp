// A job library has its own copy of libgcc's unwinder. The job's exceptions, `pthread_exit` and `pthread_cancel` use
// another copy, and pass through our frames where we wrap a function. Ours then sets the registers for our cleanup
// code, and aborts unless it has filled its table of register sizes. It fills that only when it starts to walk a stack
// itself.
#include <unwind.h>

/// Nothing calls this, so `hccl_diag_job_library` names it to the linker.
extern "C" [[gnu::constructor]] void hccl_diag_prepare_unwinder() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}
