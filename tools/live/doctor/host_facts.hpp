// What this environment offers to `record`, found by asking the loader, the programs on PATH and the kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hccl_diag::doctor {

struct LibraryFacts {
  std::string path;                  ///< Empty if the loader does not find it.
  std::vector<std::string> lacking;  ///< The libraries that it needs and that the loader does not find.
};

/// A path or a version is empty where the thing was not found, and a problem is empty where there is none.
struct HostFacts {
  std::string installation;
  std::vector<std::string> missing_files;  ///< Those of the installation that `record` needs.
  LibraryFacts runtime;                    ///< CANN's.
  LibraryFacts hccl;
  std::string python;  ///< The one beside torchrun, else HCCL_DIAG_PYTHON, else the first on PATH.
  std::string torch_version;
  std::string torch_npu_version;
  std::string mpi_launcher;
  std::string mpi_banner;  ///< What the launcher answers to --version.
  std::string py_spy;
  std::optional<std::uint64_t> shared_memory_bytes;  ///< What is free in /dev/shm, if it can be written.
  std::string counter_problem;
  bool may_read_child = false;  ///< `record` reads the stacks of its descendants.
  bool may_read_other = false;  ///< `hang` reads those of processes that it did not start.
};

/// Loads none of the libraries and imports no PyTorch, so it touches no card.
HostFacts probe_host();

}  // namespace hccl_diag::doctor
