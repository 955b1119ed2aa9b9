#pragma once

#include <dlfcn.h>

namespace hccl_diag {

/// A shared library reached by its handle, which finds its own functions whatever was preloaded in front of it.
/// It is never closed.
class LoadedLibrary {
 public:
  LoadedLibrary() = default;

  static LoadedLibrary load(const char* name) { return LoadedLibrary(dlopen(name, RTLD_NOW)); }

  /// Empty unless the job has loaded it already.
  static LoadedLibrary find(const char* name) { return LoadedLibrary(dlopen(name, RTLD_NOW | RTLD_NOLOAD)); }

  /// The one that `function` lies in.
  template <class Function>
  static LoadedLibrary containing(Function* function) {
    Dl_info info{};
    return dladdr(reinterpret_cast<const void*>(function), &info) != 0 ? find(info.dli_fname) : LoadedLibrary();
  }

  /// Stands for the global libraries that come after the caller's.
  static LoadedLibrary next() { return LoadedLibrary(RTLD_NEXT); }

  explicit operator bool() const { return handle_ != nullptr; }

  /// Sets `function` to the library's symbol, or to null. Returns whether it was found.
  template <class Function>
  bool bind(Function*& function, const char* symbol) const {
    function = handle_ == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(handle_, symbol));
    return function != nullptr;
  }

 private:
  explicit LoadedLibrary(void* handle) : handle_(handle) {}

  void* handle_ = nullptr;
};

/// Whether two addresses lie in the same program or library.
template <class First, class Second>
bool in_same_module(First* first, Second* second) {
  Dl_info of_first{};
  Dl_info of_second{};
  return dladdr(reinterpret_cast<const void*>(first), &of_first) != 0 &&
         dladdr(reinterpret_cast<const void*>(second), &of_second) != 0 && of_first.dli_fbase == of_second.dli_fbase;
}

}  // namespace hccl_diag
