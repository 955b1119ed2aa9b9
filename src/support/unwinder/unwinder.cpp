// A job library has its own copy of libgcc's unwinder. The job's exceptions, `pthread_exit` and `pthread_cancel` use
// another unwinder, and pass through our frames where we wrap a function. That one calls our personality routine, which
// reads and sets the registers of our frame. Two things make this safe:
//
// - Our copy can work on the state of any other copy of libgcc's, once it has filled its table of register sizes.
// - Other unwinders, such as the libunwind that tcmalloc or libc++ brings, keep their state in another form. So where
//   the process starts with an unwinder, we use that one's functions whenever it is the one that calls us.
//
// `hccl_diag_job_library` has the linker send each call of NAME to __wrap_NAME, and __real_NAME to our own copy.
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <cstdint>
#include <span>

namespace hccl_diag {
namespace {

/// The code of the process's own unwinder. It is empty if there was none when we were loaded.
struct CodeRange {
  std::uintptr_t begin = 0;
  std::uintptr_t size = 0;

  bool contains(const void* address) const { return reinterpret_cast<std::uintptr_t>(address) - begin < size; }
};

CodeRange jobs_unwinder;
thread_local bool is_called_by_jobs_unwinder = false;
thread_local const _Unwind_Exception* jobs_exception = nullptr;  ///< The one for which our cleanup code is running.

int find_segment_with(dl_phdr_info* module, std::size_t /*size*/, void* address) {
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const CodeRange range{module->dlpi_addr + segment.p_vaddr, segment.p_memsz};
    if (segment.p_type == PT_LOAD && range.contains(address)) jobs_unwinder = range;
  }
  return 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
extern "C" {

#define FOR_EACH_ACCESSOR(APPLY)                                                                            \
  APPLY(_Unwind_GetLanguageSpecificData, (_Unwind_Context * context), (context))                            \
  APPLY(_Unwind_GetRegionStart, (_Unwind_Context * context), (context))                                     \
  APPLY(_Unwind_GetTextRelBase, (_Unwind_Context * context), (context))                                     \
  APPLY(_Unwind_GetDataRelBase, (_Unwind_Context * context), (context))                                     \
  APPLY(_Unwind_GetIPInfo, (_Unwind_Context * context, int* is_before), (context, is_before))               \
  APPLY(_Unwind_SetGR, (_Unwind_Context * context, int index, _Unwind_Word value), (context, index, value)) \
  APPLY(_Unwind_SetIP, (_Unwind_Context * context, _Unwind_Ptr address), (context, address))

#define WRAP_ACCESSOR(name, parameters, arguments)                             \
  decltype(name) __real_##name;                                                \
  static decltype(name)* jobs##name = nullptr;                                 \
  auto __wrap_##name parameters->decltype(name arguments) {                    \
    return (is_called_by_jobs_unwinder ? jobs##name : __real_##name)arguments; \
  }
FOR_EACH_ACCESSOR(WRAP_ACCESSOR)

void __real__Unwind_Resume(_Unwind_Exception* exception);
static decltype(__real__Unwind_Resume)* jobs_Unwind_Resume = nullptr;
void __wrap__Unwind_Resume(_Unwind_Exception* exception) {
  (exception == jobs_exception ? jobs_Unwind_Resume : __real__Unwind_Resume)(exception);
}

_Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action, std::uint64_t, _Unwind_Exception*,
                                                _Unwind_Context*);
_Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions, std::uint64_t language,
                                                _Unwind_Exception* exception, _Unwind_Context* context) {
  is_called_by_jobs_unwinder = jobs_unwinder.contains(__builtin_return_address(0));
  if (is_called_by_jobs_unwinder) {
    jobs_exception = exception;
  } else if (jobs_exception == exception) {
    jobs_exception = nullptr;
  }
  return __real___gxx_personality_v0(version, actions, language, exception, context);
}

/// Nothing calls this, so `hccl_diag_job_library` names it to the linker. The search is made now because the loader's
/// lock may be held during an unwinding.
[[gnu::constructor]] void hccl_diag_prepare_unwinder() {
  // Our copy fills its table only when it starts to walk a stack itself.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);

#define BIND(name, ...) (jobs##name = reinterpret_cast<decltype(jobs##name)>(dlsym(RTLD_DEFAULT, #name))) != nullptr&&
  if (FOR_EACH_ACCESSOR(BIND) BIND(_Unwind_Resume, ) true) {
    dl_iterate_phdr(find_segment_with, reinterpret_cast<void*>(jobs_Unwind_SetGR));
  }
  dlerror();  // This leaves no message behind for the job to find.
}

}  // extern "C"
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace hccl_diag
