#include "tests/src/api/job.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <thread>

#include "backends/capture/reader/live_rings.hpp"

namespace hccl_diag::test {

Job::Job(const std::function<void()>& body, const std::map<std::string, std::string>& variables) {
  write_file(directory_ / "stderr", "");
  std::fflush(nullptr);
  pid_ = fork();
  REQUIRE(pid_ >= 0);
  if (pid_ != 0) return;

  for (const int caught_by_catch : {SIGABRT, SIGSEGV, SIGTERM, SIGINT}) std::signal(caught_by_catch, SIG_DFL);
  if (std::freopen((directory_ / "stderr").c_str(), "a", stderr) == nullptr) std::abort();
  setenv("HCCL_DIAG_OUTPUT", output().c_str(), 1);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  try {
    body();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::exit(1);
  } catch (...) {
    std::exit(1);
  }
  std::exit(0);
}

Job::~Job() {
  if (status_ < 0) kill(pid_, SIGKILL);
  wait();
  std::error_code may_be_a_file;
  std::filesystem::create_directory(output(), may_be_a_file);
  capture::collect_dead_rings(output());
}

int Job::wait() {
  int status = 0;
  if (status_ < 0 && waitpid(pid_, &status, 0) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_;
}

void Job::expect_success() {
  const int status = wait();
  INFO(warnings());
  REQUIRE(status == 0);
}

ReadBack Job::capture() {
  expect_success();
  return ReadBack(output());
}

bool Job::has_ring_in_shared_memory() const {
  for (const auto& entry : std::filesystem::directory_iterator(capture::shared_memory_directory)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(capture::live_ring_prefix) &&
        name.find('-' + std::to_string(pid_) + '-') != std::string::npos) {
      return true;
    }
  }
  return false;
}

HcclComm create_comm(const char* name, std::uint32_t flags, std::uint32_t rank_count, std::uint32_t device) {
  HcclDiagComm description = HCCL_DIAG_COMM_INIT;
  description.name = name;
  description.flags = flags;
  description.rank_count = rank_count;
  description.device = device;
  HcclComm comm = nullptr;
  bench::expect_success(hccl_diag_comm_create(&description, &comm));
  return comm;
}

HcclDiagToken begin_op(HcclComm comm, std::uint32_t kind, std::uint32_t peer) {
  HcclDiagOp op = HCCL_DIAG_OP_INIT;
  op.kind = kind;
  op.peer = peer;
  HcclDiagToken token = 0;
  bench::expect_success(hccl_diag_op_begin(comm, &op, &token));
  return token;
}

void await(const std::function<bool()>& has_happened) {
  for (int polls = 0; !has_happened(); ++polls) {
    if (polls == 60'000) FAIL("it did not happen within a minute");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace hccl_diag::test
