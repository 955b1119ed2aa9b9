#include "adapters/mpi/other_mpi.hpp"

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "adapters/mpi/adapter.hpp"

namespace hccl_diag::mpi {
namespace {

const link_map* object_at(const void* address) {
  Dl_info info{};
  void* object = nullptr;
  return dladdr1(address, &info, &object, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(object) : nullptr;
}

const link_map* adapter_object() { return object_at(reinterpret_cast<const void*>(&program_has_other_mpi)); }

/// The object that gives the loaded library `name` its MPI_Init: itself, one that it needs, or none.
const link_map* mpi_of(const char* name) {
  void* library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  const void* function = dlsym(library, "MPI_Init");
  dlclose(library);
  dlerror();  // Leaves no message behind for the program to find.
  return function == nullptr ? nullptr : object_at(function);
}

std::vector<std::string> needed_by(const link_map& object) {
  ElfW(Addr) strings = 0;
  for (const auto* entry = object.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
  }
  if (strings < object.l_addr) strings += object.l_addr;  // The loader relocates it only where it may write.
  std::vector<std::string> names;
  for (const auto* entry = object.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) names.emplace_back(reinterpret_cast<const char*>(strings + entry->d_un.d_val));
  }
  return names;
}

/// Hydra starts the programs of MPICH and Intel MPI, which an interpreter may load long after it has started.
bool started_by_other_launcher() {
#ifdef OPEN_MPI
  return std::getenv("MPI_LOCALRANKID") != nullptr && std::getenv("OMPI_COMM_WORLD_RANK") == nullptr;
#else
  return std::getenv("OMPI_COMM_WORLD_RANK") != nullptr;
#endif
}

std::string without_adapter(std::string_view preload) {
  std::string rest;
  while (!preload.empty()) {
    const std::string_view entry = preload.substr(0, preload.find_first_of(": "));
    preload.remove_prefix(std::min(preload.size(), entry.size() + 1));
    if (entry.empty() || entry.substr(entry.rfind('/') + 1).starts_with("libhccl_diag_mpi.so")) continue;
    rest.append(rest.empty() ? "" : ":").append(entry);
  }
  return rest;
}

[[gnu::constructor]] void step_aside_for_other_mpi(int /*argc*/, char** argv) {
  best_effort([&] {
    const char* preload = std::getenv("LD_PRELOAD");
    if (preload == nullptr || std::string_view(preload).find("libhccl_diag_mpi.so") == std::string_view::npos) return;
    // A program that was named on the loader's command line cannot be started again from its arguments.
    if (getauxval(AT_BASE) == 0 || !program_has_other_mpi()) return;
    const std::string rest = without_adapter(preload);
    if (rest == preload) return;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
    setenv("LD_PRELOAD", rest.c_str(), 1);
    execv(program.c_str(), argv);
  });
}

}  // namespace

bool program_has_other_mpi() {
  const link_map* adapter = adapter_object();
  if (adapter == nullptr) return false;
  const std::vector<std::string> ours = needed_by(*adapter);
  const auto our_mpi = std::ranges::find_if(ours, [](const std::string& name) { return mpi_of(name.c_str()); });
  if (our_mpi == ours.end()) return false;

  const link_map* first = adapter;
  while (first->l_prev != nullptr) first = first->l_prev;
  // In a program that links our MPI, any other library with an MPI_Init is a profiling tool.
  for (const link_map* object = first; object != nullptr; object = object->l_next) {
    if (object != adapter && std::ranges::count(needed_by(*object), *our_mpi) != 0) return false;
  }
  const link_map* our_library = mpi_of(our_mpi->c_str());
  for (const link_map* object = first->l_next; object != nullptr; object = object->l_next) {
    if (object != adapter && object != our_library && mpi_of(object->l_name) == object) return true;
  }
  return started_by_other_launcher();
}

}  // namespace hccl_diag::mpi
