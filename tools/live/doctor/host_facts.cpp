#include "live/doctor/host_facts.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "backends/capture/format/file_names.hpp"
#include "counters/perf_group.hpp"
#include "io/error.hpp"
#include "io/installation.hpp"
#include "live/programs.hpp"
#include "live/record/job_environment.hpp"

namespace hccl_diag::doctor {
namespace {

namespace fs = std::filesystem;

/// In this mode, which is how ldd works, the loader lists what it would load and runs none of it.
LibraryFacts ask_loader(const std::string& library, record::JobEnvironment environment) {
  environment.set("LD_TRACE_LOADED_OBJECTS", "1");
  environment.set("LD_PRELOAD", library);
  std::istringstream lines(output_of({fs::read_symlink("/proc/self/exe")}, environment.entries()).text);
  LibraryFacts facts;
  for (std::string line; std::getline(lines, line);) {
    // A line reads "\tNAME => PATH (ADDRESS)" or "\tNAME => not found".
    const std::size_t arrow = line.find(" => ");
    if (arrow == std::string::npos) continue;
    const std::string name = line.substr(1, arrow - 1);
    const std::string path = line.substr(arrow + 4, line.rfind(" (0x") - arrow - 4);
    if (path == "not found") {
      facts.lacking.push_back(name);
    } else if (name == library) {
      facts.path = path;
    }
  }
  return facts;
}

void probe_python(HostFacts& facts, const record::JobEnvironment& environment) {
  std::vector<fs::path> folders = search_path(environment.get("PATH"));
  facts.python = find_program("python3", {find_program("torchrun", folders).parent_path()});
  if (facts.python.empty()) facts.python = environment.get("HCCL_DIAG_PYTHON");
  if (facts.python.empty()) facts.python = find_program("python3", folders);
  folders.insert(folders.begin(), fs::path(facts.python).parent_path());
  facts.py_spy = find_program("py-spy", folders);
  if (facts.python.empty()) return;

  // The first entry of sys.path is the working directory, from which nothing is to be imported.
  const auto version_of = [&](const std::string& package) {
    const ProgramOutput output =
        output_of({facts.python, "-c",
                   "import sys; sys.path = [p for p in sys.path if p]; import importlib.metadata as m; "
                   "print('\\n' + m.version(sys.argv[1]), end='')",
                   package},
                  environment.entries());
    return output.succeeded ? output.text.substr(output.text.rfind('\n') + 1) : std::string();
  };
  facts.torch_version = version_of("torch");
  facts.torch_npu_version = version_of("torch_npu");
}

bool may_read_memory_of(pid_t process) {
  // A forked process has this variable at the same address.
  static char shared = 0;
  char copy = 0;
  const iovec local{&copy, 1};
  const iovec remote{&shared, 1};
  return ::process_vm_readv(process, &local, 1, &remote, 1, 0) == 1;
}

/// A child and this process each try to read the other's memory, as py-spy would.
void probe_ptrace(HostFacts& facts) {
  const pid_t child = ::fork();
  if (child < 0) fail_with_errno("doctor", "start a process");
  if (child == 0) {
    const bool may_read_parent = may_read_memory_of(::getppid());
    std::raise(SIGSTOP);
    ::_exit(may_read_parent ? 0 : 1);
  }
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, WUNTRACED));
  if (!WIFSTOPPED(status)) return;
  facts.may_read_child = may_read_memory_of(child);
  ::kill(child, SIGCONT);
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  facts.may_read_other = status == 0;
}

}  // namespace

HostFacts probe_host() {
  const auto environment = record::JobEnvironment::inherited();
  HostFacts facts{.installation = installation_root()};
  for (const char* file : {"lib/libhccl_diag.so", "lib/libhccl_diag_hccl.so", "lib/libhccl_diag_mpi.so",
                           "lib/hccl-diag/pytorch/sitecustomize.py"}) {
    if (!fs::exists(installation_root() / file)) facts.missing_files.emplace_back(file);
  }

  for (const char* name : {"libacl_rt.so", "libascendcl.so"}) {
    if (facts.runtime.path.empty()) facts.runtime = ask_loader(name, environment);
  }
  facts.hccl = ask_loader("libhccl.so", environment);
  probe_python(facts, environment);

  for (const char* name : {"mpirun", "mpiexec"}) {
    if (facts.mpi_launcher.empty()) facts.mpi_launcher = find_program(name, search_path(environment.get("PATH")));
  }
  if (!facts.mpi_launcher.empty()) {
    facts.mpi_banner = output_of({facts.mpi_launcher, "--version"}, environment.entries()).text;
  }

  if (::access(capture::shared_memory_directory, W_OK | X_OK) == 0) {
    facts.shared_memory_bytes = fs::space(capture::shared_memory_directory).available;
  }
  const counters::PerfGroup cycles(counters::parse_groups("cycles").front(),
                                   static_cast<ThreadId>(::syscall(SYS_gettid)));
  facts.counter_problem = cycles.why_unavailable();
  probe_ptrace(facts);
  return facts;
}

}  // namespace hccl_diag::doctor
