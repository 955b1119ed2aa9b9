#include "host/ascend_runtime.hpp"

#include <link.h>

#include <atomic>
#include <initializer_list>
#include <string_view>

#include "host/this_thread.hpp"
#include "support/loaded_library.hpp"

namespace hccl_diag::api {
namespace {

template <class Function>
struct RuntimeFunction {
  std::atomic<Function*> given = nullptr;
  std::atomic<Function*> found = nullptr;

  Function* get() const {
    Function* const preferred = given;
    return preferred != nullptr ? preferred : found.load();
  }

  void find(const LoadedLibrary& library, const char* symbol) {
    Function* function = nullptr;
    if (found == nullptr && library.bind(function, symbol)) found = function;
  }
};

constinit RuntimeFunction<std::int32_t(std::uint32_t*, std::uint32_t*)> last_task_function;
constinit RuntimeFunction<std::int32_t(std::int32_t*)> device_function;
constinit RuntimeFunction<const char*()> chip_name_function;
constinit std::atomic<std::uint32_t> given_chip = 0;

/// How many libraries the process has loaded so far.
std::uint64_t count_of_loads() {
  std::uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t, void* count) {
        *static_cast<std::uint64_t*>(count) = first->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

}  // namespace

void set_runtime(const HcclDiagRuntime& runtime) {
  last_task_function.given = runtime.last_task;
  device_function.given = runtime.current_device;
}

void set_chip(HcclDiagChip chip) { given_chip = chip; }

void find_ascend_runtime() {
  if (last_task_function.found != nullptr && device_function.found != nullptr) return;
  // A search for an absent library tries every directory of the path, so it waits until another has been loaded.
  static constinit std::atomic<std::uint64_t> loads_at_last_search = 0;
  const std::uint64_t loads = count_of_loads();
  if (loads == loads_at_last_search) return;
  for (const char* name : {"libruntime.so", "libacl_rt.so", "libascendcl.so"}) {
    const LoadedLibrary library = LoadedLibrary::find(name);
    last_task_function.find(library, "rtGetTaskIdAndStreamID");
    device_function.find(library, "aclrtGetDevice");
    chip_name_function.find(library, "aclrtGetSocName");
  }
  loads_at_last_search = loads;
}

bool chip_is_910b() {
  if (given_chip != 0) return given_chip == HCCL_DIAG_CHIP_910B;
  auto* const ask = chip_name_function.get();
  const char* const name = ask == nullptr ? nullptr : ask();
  // The plain name belongs to an older chip; the 910B series is Ascend910B1 and on.
  constexpr std::string_view series = "Ascend910B";
  return name != nullptr && std::string_view(name).starts_with(series) && name != series;
}

std::optional<LastTask> last_task() {
  LastTask last;
  auto* const ask = last_task_function.get();
  if (ask != nullptr && ask(&last.task, &last.stream) != 0) return std::nullopt;
  return last;
}

std::uint32_t current_device() {
  std::int32_t device = 0;
  auto* const ask = device_function.get();
  return ask != nullptr && ask(&device) == 0 ? static_cast<std::uint32_t>(device) : this_thread.device;
}

}  // namespace hccl_diag::api
