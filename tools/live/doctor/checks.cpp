#include "live/doctor/checks.hpp"

#include <fmt/format.h>

#include "io/output/human.hpp"

namespace hccl_diag::doctor {
namespace {

/// This is room for the crash rings of 16 ranks with 100 communicators each.
constexpr std::uint64_t ample_shared_memory = 16 << 20;

Check check_installation(const HostFacts& facts) {
  if (facts.missing_files.empty()) return {"installation", facts.installation};
  return {"installation", fmt::format("{} lacks {}", facts.installation, fmt::join(facts.missing_files, ", ")),
          "Install hccl-diag again, and keep bin/ and lib/ together when you move it."};
}

Check check_library(std::string name, const LibraryFacts& library, std::string_view needed_for) {
  if (library.path.empty()) {
    return {std::move(name), "not on the library path",
            fmt::format("{} On an Ascend host, source CANN's set_env.sh first.", needed_for)};
  }
  if (library.lacking.empty()) return {std::move(name), library.path};
  return {std::move(name), fmt::format("{}, which lacks {}", library.path, fmt::join(library.lacking, ", ")),
          "Add their folders to LD_LIBRARY_PATH. In a container, mount the host's Ascend driver."};
}

Check check_pytorch(const HostFacts& facts) {
  if (facts.torch_version.empty()) {
    return {"PyTorch", facts.python.empty() ? "no python3 on PATH" : "not installed for " + facts.python,
            "If the job uses PyTorch, activate its environment and run doctor again."};
  }
  const std::string npu = facts.torch_npu_version.empty() ? "" : " with torch_npu " + facts.torch_npu_version;
  Check check{"PyTorch", fmt::format("{}{} in {}", facts.torch_version, npu, facts.python)};
  if (!facts.torch_version.starts_with("2.")) {
    check.advice = "Steps and Python stacks need PyTorch 2.x. HCCL's own calls are recorded with any version.";
  }
  return check;
}

Check check_mpi(const HostFacts& facts) {
  if (facts.mpi_launcher.empty()) {
    return {"MPI", "no mpirun or mpiexec on PATH",
            "If the job uses MPI, put its launcher on PATH and run doctor again."};
  }
  const auto says = [&](std::string_view text) { return facts.mpi_banner.find(text) != std::string::npos; };
  for (const char major : {'4', '5'}) {
    if (says(fmt::format("(Open MPI) {}.", major)) || says(fmt::format("(OpenRTE) {}.", major))) {
      return {"MPI", fmt::format("Open MPI {} at {}", major, facts.mpi_launcher)};
    }
  }
  if (says("HYDRA")) return {"MPI", "MPICH's launcher at " + facts.mpi_launcher};
  return {"MPI", fmt::format("{} at {}", facts.mpi_banner.substr(0, facts.mpi_banner.find('\n')), facts.mpi_launcher),
          "Only Open MPI 4, Open MPI 5 and MPICH are recorded. Under another MPI the job runs unrecorded."};
}

Check check_py_spy(const HostFacts& facts) {
  if (!facts.py_spy.empty()) return {"py-spy", facts.py_spy};
  return {"py-spy", "not beside Python or on PATH",
          "Run `pip install py-spy`, or `hang` will have no stack of a rank that is stuck while it holds the GIL."};
}

Check check_shared_memory(const HostFacts& facts) {
  const std::uint64_t bytes = facts.shared_memory_bytes.value_or(0);
  Check check{"/dev/shm",
              facts.shared_memory_bytes ? format_bytes(static_cast<double>(bytes)) + " free" : "not writable"};
  if (bytes < ample_shared_memory) {
    check.advice =
        fmt::format("Make {} free there (--shm-size in a container), or a killed rank may lose its last ops.",
                    format_bytes(ample_shared_memory));
  }
  return check;
}

Check check_counters(const HostFacts& facts) {
  if (facts.counter_problem.empty()) return {"counters", "CPU cycles can be counted"};
  return {"counters", "cycles: " + facts.counter_problem,
          "Only `record --counters` needs them. Use a host that exposes them, with kernel.perf_event_paranoid at 2 or "
          "less."};
}

Check check_stacks(const HostFacts& facts) {
  if (facts.may_read_child && facts.may_read_other) return {"stacks", "other processes can be read"};
  if (facts.may_read_child) {
    return {"stacks", "only a process's descendants can be read",
            "`record` reads its own job's stacks. For `hang` to read them from another shell, set "
            "kernel.yama.ptrace_scope to 0 or run it as root."};
  }
  return {
      "stacks", "other processes cannot be read",
      "Allow ptrace, so that py-spy works: --cap-add SYS_PTRACE in a container, or kernel.yama.ptrace_scope at 1 or "
      "less."};
}

}  // namespace

Diagnosis diagnose(const HostFacts& facts) {
  const Check installation = check_installation(facts);
  const Check hccl = check_library("HCCL", facts.hccl, "Only jobs on Ascend cards need it.");
  const Check pytorch = check_pytorch(facts);
  const Check mpi = check_mpi(facts);
  Diagnosis diagnosis{.checks = {installation, check_library("CANN", facts.runtime, "Card times need its runtime."),
                                 hccl, pytorch, mpi, check_py_spy(facts), check_shared_memory(facts),
                                 check_counters(facts), check_stacks(facts)}};
  for (const Check* source : {&hccl, &pytorch, &mpi}) {
    if (installation.ok() && source->ok()) diagnosis.recordable.push_back(source->name);
  }
  return diagnosis;
}

}  // namespace hccl_diag::doctor
