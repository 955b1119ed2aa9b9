#include "adapters/mpi/real.hpp"

#include <link.h>

#include <string>
#include <utility>

#include "support/loaded_library.hpp"
#include "support/text.hpp"

namespace hccl_diag::mpi {
namespace {

/// An error class in every MPI. Which one does not matter, since a warning explains it.
constexpr int some_error = 15;

bool is_foreign(void* symbol) { return symbol != nullptr && !in_same_module(symbol, &find_in_mpi); }

/// The loaded library that has `symbol` itself, or null. Such a handle is kept for good.
void* library_with(const char* symbol) {
  std::vector<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &names);
  for (const std::string& name : names) {
    void* library = name.empty() ? nullptr : dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    if (is_foreign(dlsym(library, symbol))) return library;
    dlclose(library);
  }
  return nullptr;
}

/// Returns the place of the arrays of a request's handle. Any thread may call it, since places are only ever added.
std::atomic<NarrowedArguments::Arrays*>& arrays_kept_for(std::uint32_t handle) {
  struct Kept {
    std::uint32_t handle;
    std::atomic<NarrowedArguments::Arrays*> arrays;
    Kept* next;
  };
  static constinit std::atomic<Kept*> buckets[251] = {};
  std::atomic<Kept*>& bucket = buckets[handle % std::size(buckets)];
  for (Kept* kept = bucket; kept != nullptr; kept = kept->next) {
    if (kept->handle == handle) return kept->arrays;
  }
  auto* const kept = new Kept{handle, nullptr, bucket};
  while (!bucket.compare_exchange_weak(kept->next, kept)) {
  }
  return kept->arrays;
}

}  // namespace

void* find_in_mpi(const char* symbol) {
  static constinit std::atomic<void*> local_mpi = nullptr;
  if (local_mpi == nullptr && dlsym(RTLD_NEXT, "MPI_Init") == nullptr) {
    // A library with only the plain name may be a profiling tool in front of us.
    void* library = library_with("PMPI_Init");
    local_mpi = library != nullptr ? library : library_with("MPI_Init");
  }
  void* found = dlsym(local_mpi != nullptr ? local_mpi.load() : RTLD_NEXT, symbol);
  dlerror();  // Leaves no message behind for the program to find.
  return is_foreign(found) ? found : nullptr;
}

bool Real::look_up() {
  for (const char* name : {name_, narrow_name_}) {
    if (name == nullptr) break;
    const std::string symbol = text("PMPI_{}", name);
    void* function = find_in_mpi(symbol.c_str());
    // A stub that stands for MPI in a serial build has no profiling interface.
    if (function == nullptr && find_in_mpi("PMPI_Init") == nullptr) function = find_in_mpi(symbol.c_str() + 1);
    if (function == nullptr) continue;
    is_narrow_.store(name != name_, std::memory_order_relaxed);
    function_.store(function, std::memory_order_release);
    return true;
  }
  return false;
}

int Real::refuse(const char* reason) {
  if (!has_warned_.exchange(true)) warn(text("the job's MPI {} MPI_{}, which the job has called", reason, name_));
  return some_error;
}

int NarrowedArguments::narrow(LargeCount count) {
  all_fit_ = all_fit_ && std::in_range<int>(count);
  return static_cast<int>(count);
}

const int* NarrowedArguments::narrow(const LargeCount* counts) {
  if (counts == nullptr) return nullptr;
  int two_groups = 0;
  int size = 0;
  REAL(Comm_test_inter)(comm_, &two_groups);
  two_groups != 0 && !has_local_counts_ ? REAL(Comm_remote_size)(comm_, &size) : REAL(Comm_size)(comm_, &size);
  std::vector<int>& array = arrays_.emplace_back();
  for (int index = 0; index < size; ++index) array.push_back(narrow(counts[index]));
  return array.data();
}

int NarrowedArguments::keep_for_request(int result) {
  if (result != success || request_ == nullptr || arrays_.empty()) return result;
  std::uint32_t low_half = 0;
  std::memcpy(&low_half, request_, sizeof low_half);
  delete arrays_kept_for(low_half).exchange(new Arrays(std::move(arrays_)));
  return result;
}

}  // namespace hccl_diag::mpi
