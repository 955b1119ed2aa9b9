#pragma once

#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>
#include <string>

namespace hccl_diag::replay {

/// The lib/ beside the running program's bin/.
inline std::filesystem::path library_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib";
}

/// Stays loaded. Failures throw.
class Library {
 public:
  Library(const std::filesystem::path& path, int scope) : handle_(checked(dlopen(path.c_str(), RTLD_NOW | scope))) {}

  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(checked(dlsym(handle_, symbol)));
  }

 private:
  static void* checked(void* result) {
    if (result == nullptr) throw std::runtime_error(dlerror());
    return result;
  }

  void* handle_;
};

/// The library's own definition of a function that a header declares.
#define REPLAY_FIND(library, function) (library).find<decltype(function)>(#function)

}  // namespace hccl_diag::replay
