// The functions of whichever MPI the job has loaded.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <list>
#include <vector>

#include "adapters/mpi/abi.hpp"

namespace hccl_diag::mpi {

/// A symbol of the job's MPI, also of one that was loaded with RTLD_LOCAL. Null if it has none.
void* find_in_mpi(const char* symbol);

/// The int arguments that stand for the large ones of one call.
class NarrowedArguments {
 public:
  using Arrays = std::list<std::vector<int>>;

  /// `has_local_counts` if its arrays have a value for each rank of the local group, and not of the remote one.
  explicit NarrowedArguments(bool has_local_counts) : has_local_counts_(has_local_counts) {}

  // Call `see` for every argument before the first call of `narrow`.
  template <class Value>
  void see(Value /*other*/) {}
  void see(Comm comm) { comm_ = comm; }
  void see(RequestSlot* request) { request_ = request; }

  template <class Value>
  Value narrow(Value other) {
    return other;
  }
  int narrow(LargeCount count);
  const int* narrow(const LargeCount* counts);

  bool all_fit() const { return all_fit_; }
  /// Call after MPI's function. Arrays must last as long as a request, so they are kept until its handle is used again.
  int keep_for_request(int result);

 private:
  bool has_local_counts_;
  bool all_fit_ = true;
  Comm comm_{};
  const RequestSlot* request_ = nullptr;
  Arrays arrays_;
};

/// One function, such as "Send". It is looked up at its first call.
class Real {
 public:
  /// Where the MPI lacks a large-count function, `narrow_name` takes its place. A program such as mpi4py calls the
  /// former whenever it exists, and through us it always seems to.
  constexpr explicit Real(const char* name, const char* narrow_name = nullptr)
      : name_(name), narrow_name_(narrow_name) {}

  bool exists() { return function_.load(std::memory_order_acquire) != nullptr || look_up(); }

  template <class... Arguments>
  int operator()(Arguments... arguments) {
    if (!exists()) return refuse("lacks");
    void* function = function_.load(std::memory_order_relaxed);
    if constexpr (((std::is_same_v<Arguments, LargeCount> || std::is_same_v<Arguments, const LargeCount*>) || ...)) {
      if (is_narrow_.load(std::memory_order_relaxed)) return call_narrow(function, arguments...);
    }
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

 private:
  template <class... Arguments>
  int call_narrow(void* function, Arguments... arguments) {
    NarrowedArguments narrowed(std::strstr(name_, "educe_scatter") != nullptr);
    (narrowed.see(arguments), ...);
    const auto call = [&]<class... Narrow>(Narrow... narrow) {
      return narrowed.all_fit() ? reinterpret_cast<int (*)(Narrow...)>(function)(narrow...)
                                : refuse("has no large counts for");
    };
    return narrowed.keep_for_request(call(narrowed.narrow(arguments)...));
  }

  bool look_up();
  /// Warns once, and returns an error.
  int refuse(const char* reason);

  const char* name_;
  const char* narrow_name_;
  std::atomic<void*> function_ = nullptr;
  std::atomic<bool> is_narrow_ = false;
  std::atomic<bool> has_warned_ = false;
};

}  // namespace hccl_diag::mpi

/// The MPI library's own function, by its name without "MPI_". The arguments must have exactly its types.
#define REAL(name)                                       \
  ([]() -> ::hccl_diag::mpi::Real& {                     \
    static constinit ::hccl_diag::mpi::Real real(#name); \
    return real;                                         \
  }())
