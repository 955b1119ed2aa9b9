#pragma once

#include <csignal>
#include <string>
#include <vector>

namespace hccl_diag::record {

/// How a job ended.
struct Ending {
  int status = 0;  ///< As a shell gives it: 127 for a command that was not found, 128 plus the number of a signal.
  int signal = 0;  ///< The signal that killed it, if one did.
  bool started = true;
};

/// Runs a job as a child. While one exists, signals that are meant for the job do not end this process, so that it
/// can tidy up after the job.
class JobProcess {
 public:
  JobProcess();
  JobProcess(const JobProcess&) = delete;
  JobProcess& operator=(const JobProcess&) = delete;
  ~JobProcess();

  /// Passes signals on until the job has ended. It shares our process group, terminal and open files.
  Ending run(std::vector<std::string> command, std::vector<std::string> environment);

 private:
  [[noreturn]] void become(char* const* command, char* const* environment, pid_t parent, int error_pipe) const;
  Ending follow(pid_t job) const;

  sigset_t awaited_{};
  sigset_t inherited_mask_{};
  struct sigaction inherited_child_action_ {};
};

/// Ends this process by the signal that killed the job, if one did, so that our parent sees what it would have seen
/// without us. Otherwise returns the exit status.
int end_like(Ending ending);

}  // namespace hccl_diag::record
