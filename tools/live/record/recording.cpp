#include "live/record/recording.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <random>
#include <set>
#include <thread>

#include "backends/capture/reader/capture_files.hpp"
#include "backends/capture/reader/live_rings.hpp"
#include "io/console.hpp"
#include "io/error.hpp"
#include "io/installation.hpp"
#include "live/record/job_environment.hpp"
#include "live/record/launchers.hpp"
#include "live/stacks/stuck_interpreters.hpp"
#include "support/signals_blocked.hpp"

namespace hccl_diag::record {
namespace {

namespace fs = std::filesystem;

/// Long enough for the wait for dying ranks, and for a busy file server to list a large job's directory.
constexpr std::chrono::seconds disk_limit{5};

/// Returns what `work` returns or throws, or nothing after `disk_limit`. It then runs on, so it must own what it uses.
template <class Work>
std::optional<std::invoke_result_t<Work&>> unless_disk_stalls(Work work) {
  std::packaged_task<std::invoke_result_t<Work&>()> task(std::move(work));
  auto result = task.get_future();
  std::thread worker = [&] {
    const AllSignalsBlocked blocked;
    return std::thread(std::move(task));
  }();
  if (result.wait_for(disk_limit) == std::future_status::timeout) {
    worker.detach();
    return std::nullopt;
  }
  worker.join();
  return result.get();
}

fs::path prepared_directory(const fs::path& given) {
  if (given.empty()) fail("--output is empty; name a directory for the capture");
  std::error_code error;
  fs::create_directories(given, error);
  if (error) fail("{}: cannot create the directory: {}", given.string(), error.message());
  if (access(given.c_str(), W_OK | X_OK) != 0) fail_with_errno(given, "write into it");
  return fs::canonical(given);
}

std::string unique_recording_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

fs::path installed_library(std::string_view name) {
  fs::path path = installation_root() / "lib" / name;
  if (!fs::exists(path)) fail("{}: not found; keep bin/ and lib/ together when moving an installation", path.string());
  return path;
}

/// A preloaded library that lacks one of its own would stop every program of the job from starting.
std::optional<fs::path> usable_mpi_adapter(bool required) {
  const fs::path path = installation_root() / "lib" / "libhccl_diag_mpi.so";
  if (dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr) return path;
  const std::string problem = fmt::format("the MPI adapter cannot be loaded: {}", dlerror());
  if (required) throw Error(problem);
  print_warning(problem + "; MPI calls will not be recorded");
  return std::nullopt;
}

void add_pytorch_adapter(JobEnvironment& environment) {
  const fs::path directory = installation_root() / "lib" / "hccl-diag" / "pytorch";
  if (fs::exists(directory / "sitecustomize.py") && environment.prepend_python_path(directory)) return;
  print_warning(fmt::format("{}: Python cannot load the PyTorch adapter from there; the job goes on without it",
                            directory.string()));
}

/// The processes that have written directly into `directory`.
std::set<std::string> recorded_processes(const fs::path& directory) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != end(entry); entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::set<std::string> stems;
  for (const capture::ProcessFiles& process : capture::group_by_process(paths)) stems.insert(process.stem);
  return stems;
}

/// A launcher that fails may end before the ranks that it is killing, so those can be given two seconds.
void collect_rings(const fs::path& directory, bool wait_for_the_dying) {
  capture::CollectedRings rings = capture::collect_dead_rings(directory);
  for (int tries = 0; wait_for_the_dying && rings.still_alive > 0 && tries < 40; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    rings = capture::collect_dead_rings(directory);
  }
  for (const std::string& problem : rings.problems) print_warning(problem);
}

/// The capture directory as it was before the job.
struct Destination {
  fs::path directory;
  std::set<std::string> earlier_processes;
};

Destination prepare_destination(const fs::path& given) {
  const std::optional<Destination> prepared = unless_disk_stalls([given] {
    const fs::path directory = prepared_directory(given);
    return Destination{directory, recorded_processes(directory)};
  });
  if (prepared) return *prepared;
  print_warning(fmt::format("{}: the disk has not answered for {} s; the job starts all the same", given.string(),
                            disk_limit.count()));
  return {fs::absolute(given)};
}

/// Returns how many processes the job has recorded, or nothing if the directory cannot tell.
std::optional<std::ptrdiff_t> complete_capture(const Destination& destination, bool wait_for_the_dying) {
  std::error_code error;
  const bool has_vanished = !fs::exists(destination.directory, error);
  if (has_vanished) {
    print_warning(fmt::format("{}: {}; what the job wrote is no longer there", destination.directory.string(),
                              error ? error.message() : "it was deleted or moved"));
  }
  collect_rings(destination.directory, wait_for_the_dying);
  if (has_vanished) return std::nullopt;
  return std::ranges::count_if(recorded_processes(destination.directory),
                               [&](const std::string& stem) { return !destination.earlier_processes.contains(stem); });
}

void explain_empty_capture(const Options& options, bool with_mpi, Ending ending) {
  print_warning(fmt::format("nothing was recorded in {}. Likely reasons:", options.output.string()));
  const auto reason = [](std::string_view text) { fmt::print(stderr, "  - {}\n", text); };
  if (ending.status != 0) reason(fmt::format("The job failed (status {}) before it communicated.", ending.status));
  if (with_mpi) {
    reason("The program uses another MPI than Open MPI 4, Open MPI 5 or MPICH.");
    reason("Its ranks ran on other hosts; put the launcher first: mpirun hccl-diag record -o DIR -- PROGRAM.");
  } else {
    reason("It is an MPI job whose launcher is not on the command line, as in a script; add --mpi.");
  }
  reason("It made no HCCL, MPI or torch.distributed call, or has those libraries linked in statically.");
  reason("Its HCCL ops are compiled into graphs (GE, MindSpore), which bypass HCCL's public calls on a 910 chip.");
  reason("LD_PRELOAD or HCCL_DIAG_OUTPUT did not reach it: a script, sudo, ssh or a container may drop them.");
  reason("It is a PyTorch job that replaces PYTHONPATH, or whose Python runs with -E, -I or -S.");
}

}  // namespace

Ending record_job(const Options& options) {
  JobEnvironment environment = JobEnvironment::inherited();
  const bool is_rank = !mpi_rank(environment).empty();
  // One rank's warnings will do.
  const bool is_later_rank = is_rank && mpi_rank(environment) != "0";
  set_counters(options.counters, environment, is_later_rank ? [](std::string_view) {} : print_warning);
  // Both wrap HcclCommDestroy, and the first passes it to the second.
  environment.preload(installed_library("libhccl_diag_hccl.so"));
  environment.preload(installed_library("libhccl_diag.so"));
  const bool wants_mpi = options.mpi.value_or(is_rank || runs_mpi_launcher(options.command));
  const std::optional<fs::path> adapter = wants_mpi ? usable_mpi_adapter(options.mpi.has_value()) : std::nullopt;
  if (adapter) environment.preload(*adapter);
  if (environment.get("HCCL_DIAG_PYTORCH") != "0") add_pytorch_adapter(environment);

  const Destination destination = prepare_destination(options.output);
  const fs::path& directory = destination.directory;
  environment.set("HCCL_DIAG_OUTPUT", directory);
  if (options.completion || environment.get("HCCL_DIAG_COMPLETION").empty()) {
    environment.set("HCCL_DIAG_COMPLETION", std::to_string(options.completion.value_or(1)));
  }
  environment.set("HCCL_DIAG_RECORDING", unique_recording_id());

  JobProcess job;
  // The thread inherits the signals that `job` has blocked.
  std::jthread stack_reader = collectives::live::watch_interpreters(directory, environment.get("HCCL_DIAG_RECORDING"));
  const Ending ending = job.run(options.command, environment.entries());
  stack_reader.request_stop();
  const bool wait_for_the_dying = ending.started && ending.status != 0 && !is_rank;
  const auto completed =
      unless_disk_stalls([destination, wait_for_the_dying, reader = std::move(stack_reader)]() mutable {
        const std::optional<std::ptrdiff_t> count = complete_capture(destination, wait_for_the_dying);
        reader = {};
        return count;
      });
  if (!completed) {
    print_warning(fmt::format("{}: the disk has not answered for {} s; crash rings may remain in {}",
                              directory.string(), disk_limit.count(), capture::shared_memory_directory));
  }
  if (!ending.started || !completed || !*completed) return ending;

  const std::ptrdiff_t recorded = **completed;
  if (recorded == 0) {
    explain_empty_capture(options, wants_mpi, ending);
  } else if (!is_rank && isatty(STDERR_FILENO) != 0) {
    print_warning(fmt::format("recorded {0} process{1}; see hccl-diag summary {2}", recorded, recorded == 1 ? "" : "es",
                              options.output.string()));
  }
  return ending;
}

}  // namespace hccl_diag::record
