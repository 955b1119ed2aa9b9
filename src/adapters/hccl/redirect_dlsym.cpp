// torch_npu takes half of HCCL's calls from dlsym on libhccl's own handle, which no preload can get in front of. So we
// wrap dlsym too, and answer with our wrapper where the answer would be the very function that it wraps. It also
// probes for optional calls, so a wrapper is hidden where the job has no function for it to wrap.
//
// What RTLD_NEXT and RTLD_DEFAULT find depends on who calls, and the C library tells that from the return address.
// So the entry point is in assembly: it asks which function should take the call, and jumps there with the caller's
// return address in place.
#include <dlfcn.h>

#include <atomic>

#include "adapters/hccl/hccl_calls.hpp"
#include "support/loaded_library.hpp"

// A sanitizer's runtime calls dlsym before it is ready to check anything.
#define BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread", "undefined")))

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#define ROUTE_AND_JUMP                                                         \
  "endbr64\n"                                                                  \
  "push %rdi\n.cfi_adjust_cfa_offset 8\npush %rsi\n.cfi_adjust_cfa_offset 8\n" \
  "sub $8, %rsp\n.cfi_adjust_cfa_offset 8\n"                                   \
  "mov 24(%rsp), %rdx\n"                                                       \
  "call hccl_diag_route_dlsym\n"                                               \
  "add $8, %rsp\n.cfi_adjust_cfa_offset -8\n"                                  \
  "pop %rsi\n.cfi_adjust_cfa_offset -8\npop %rdi\n.cfi_adjust_cfa_offset -8\n" \
  "jmp *%rax\n"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#define ROUTE_AND_JUMP                                                                           \
  "hint 34\n" /* bti c */                                                                        \
  "stp x29, x30, [sp, -32]!\n.cfi_def_cfa_offset 32\n.cfi_offset 29, -32\n.cfi_offset 30, -24\n" \
  "stp x0, x1, [sp, 16]\n"                                                                       \
  "mov x2, x30\n"                                                                                \
  "bl hccl_diag_route_dlsym\n"                                                                   \
  "mov x16, x0\n"                                                                                \
  "ldp x0, x1, [sp, 16]\n"                                                                       \
  "ldp x29, x30, [sp], 32\n.cfi_restore 30\n.cfi_restore 29\n.cfi_def_cfa_offset 0\n"            \
  "br x16\n"
#endif

#ifdef ROUTE_AND_JUMP

asm(".pushsection .text\n.p2align 4\n.globl dlsym\n.type dlsym, %function\ndlsym:\n.cfi_startproc\n" ROUTE_AND_JUMP
    ".cfi_endproc\n.size dlsym, . - dlsym\n.popsection\n");

namespace hccl_diag::wrapper {
namespace {

using Dlsym = void*(void* handle, const char* name);

/// Finds the C library's dlsym, or that of another preloaded library which wraps it as well.
BEFORE_SANITIZERS Dlsym* next_dlsym() {
  static Dlsym* known = nullptr;
  Dlsym* next = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (next == nullptr) {
    auto* const of_libc = reinterpret_cast<Dlsym*>(dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC));
    next = reinterpret_cast<Dlsym*>(of_libc(RTLD_NEXT, "dlsym"));
    __atomic_store_n(&known, next, __ATOMIC_RELAXED);
  }
  return next;
}

/// Null if we do not wrap that function.
void* wrapper_of(const char* name) {
  void (*wrapper)() = nullptr;
  LoadedLibrary::containing(&find_wrapped).bind(wrapper, name);
  return in_same_module(wrapper, &find_wrapped) ? reinterpret_cast<void*>(wrapper) : nullptr;
}

/// Fails, and leaves a message for dlerror, by searching a library that has none of CANN's functions.
void* dlsym_in_vain(void* /*handle*/, const char* name) {
  return next_dlsym()(dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD), name);
}

void* dlsym_with_wrappers(void* handle, const char* name) {
  void* const wrapper = wrapper_of(name);
  void* const wrapped = wrapper != nullptr ? find_wrapped(name) : nullptr;
  // This search comes last, so that dlerror reports on it.
  void* const found = next_dlsym()(handle, name);
  if (found != nullptr && found == wrapper && wrapped == nullptr) return dlsym_in_vain(handle, name);
  return found != nullptr && found == wrapped ? wrapper : found;
}

/// A sanitizer asks for strncmp itself, and its own is not ready until it has the answer.
BEFORE_SANITIZERS bool has_prefix(const char* name, const char* prefix) {
  for (; *prefix != '\0'; ++name, ++prefix) {
    if (*name != *prefix) return false;
  }
  return true;
}

/// Calls from our own two libraries must get the real functions, and not our wrappers.
bool is_our_code(const void* address) {
  void (*of_host)() = nullptr;
  return in_same_module(address, &find_wrapped) ||
         (LoadedLibrary::find(HCCL_DIAG_HOST_SONAME).bind(of_host, "hccl_diag_now") &&
          in_same_module(address, of_host));
}

}  // namespace

extern "C" [[gnu::used]] BEFORE_SANITIZERS Dlsym* hccl_diag_route_dlsym(void* handle, const char* name,
                                                                        const void* caller) {
  const bool may_be_wrapped = has_prefix(name, "Hccl") || has_prefix(name, "acl");
  if (!may_be_wrapped || is_our_code(caller)) return next_dlsym();
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT) return dlsym_with_wrappers;
  return wrapper_of(name) != nullptr && find_anywhere(name) == nullptr ? dlsym_in_vain : next_dlsym();
}

}  // namespace hccl_diag::wrapper

#endif
