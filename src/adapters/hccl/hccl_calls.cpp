#include "adapters/hccl/hccl_calls.hpp"

#include <link.h>

#include <string>
#include <vector>

#include "actors/runtime/faults.hpp"
#include "support/loaded_library.hpp"
#include "support/text.hpp"

namespace hccl_diag::wrapper {
namespace {

/// Null if the library lacks the function, or leads to our wrapper of it.
void* function_in(const LoadedLibrary& library, const char* name) {
  void (*function)() = nullptr;
  const bool found = library.bind(function, name) && !in_same_module(function, &find_wrapped);
  return found ? reinterpret_cast<void*>(function) : nullptr;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* library, std::size_t, void* list) {
    const auto append = [&] { static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name); };
    return *library->dlpi_name == '\0' || runtime::contain_faults(append) ? 0 : 1;
  };
  ::dl_iterate_phdr(add, &paths);
  return paths;
}

}  // namespace

void* find_wrapped(const char* name) {
  const bool is_runtimes = is_of_runtime(name);
  for (const char* file :
       {is_runtimes ? "libacl_rt.so" : "libhccl.so", is_runtimes ? "libascendcl.so" : "libhcomm.so"}) {
    if (void* const function = function_in(LoadedLibrary::find(file), name)) return function;
  }
  // This is for a file that has another name. It cannot come first: it misses one that Python has loaded.
  return function_in(LoadedLibrary::next(), name);
}

void* find_anywhere(const char* name) {
  if (void* const function = find_wrapped(name)) return function;
  for (const std::string& path : loaded_libraries()) {
    // A library that lacks it is closed again, so that the job can still unload it.
    void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* const function = dlsym(library, name);
    if (function != nullptr && !in_same_module(function, &find_wrapped)) return function;
    dlclose(library);
  }
  return nullptr;
}

std::int32_t refuse_missing(const char* name) {
  constexpr std::int32_t runtime_feature_not_supported = 207000;
  static constinit std::atomic<bool> warned = false;
  if (!warned.exchange(true)) warn(text("the job called {}, but has loaded no library with that function", name));
  return is_of_runtime(name) ? runtime_feature_not_supported : HCCL_E_NOT_SUPPORT;
}

}  // namespace hccl_diag::wrapper
