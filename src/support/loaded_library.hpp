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

}  // namespace hccl_diag
