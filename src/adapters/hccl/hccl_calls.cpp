#include "adapters/hccl/hccl_calls.hpp"

#include "support/loaded_library.hpp"
#include "support/text.hpp"

namespace hccl_diag::wrapper {

void* find_in_hccl(const char* name) {
  void (*function)() = nullptr;
  const auto is_in = [&](const LoadedLibrary& library) {
    return library.bind(function, name) && !in_same_module(function, &find_in_hccl);
  };
  // The last is for an HCCL whose file has another name. It cannot come first: it misses one that Python has loaded.
  const bool found = is_in(LoadedLibrary::find("libhccl.so")) || is_in(LoadedLibrary::find("libhcomm.so")) ||
                     is_in(LoadedLibrary::next());
  return found ? reinterpret_cast<void*>(function) : nullptr;
}

HcclResult refuse_missing(const char* name) {
  static constinit std::atomic<bool> warned = false;
  if (!warned.exchange(true)) warn(text("the job called {}, but has loaded no libhccl.so with that function", name));
  return HCCL_E_NOT_SUPPORT;
}

}  // namespace hccl_diag::wrapper
