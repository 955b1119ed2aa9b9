#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>

#include "bench/core/stand_in/stand_in.hpp"
#include "bench/core/workload/standard_op.hpp"
#include "tests/src/backends/capture/read_back/read_back.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::test {

/// A process that uses the library, which starts only once in each. It has HCCL_DIAG_OUTPUT set, unless `variables`
/// say otherwise. `body` may use REQUIRE, whose failure becomes the exit status 1; after it the process exits normally.
class Job {
 public:
  explicit Job(const std::function<void()>& body, const std::map<std::string, std::string>& variables = {});
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  pid_t pid() const { return pid_; }

  /// The exit status, or 128 plus the signal.
  int wait();

  /// These wait for it, and fail the test unless its status was 0.
  void expect_success();
  ReadBack capture();

  std::filesystem::path output() const { return directory_ / "job"; }
  std::string warnings() const { return read_file(directory_ / "stderr"); }
  bool has_ring_in_shared_memory() const;

 private:
  TempDir directory_;
  pid_t pid_;
  int status_ = -1;
};

HcclComm create_comm(const char* name, std::uint32_t flags = 0, std::uint32_t rank_count = 1, std::uint32_t device = 0);
HcclDiagToken begin_op(HcclComm comm, std::uint32_t kind, std::uint32_t peer = HCCL_DIAG_NO_RANK);

/// Polls for something that another thread or process does. Fails the test after a minute.
void await(const std::function<bool()>& has_happened);

}  // namespace hccl_diag::test
