#include "live/record/job_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "io/console.hpp"
#include "io/error.hpp"
#include "live/programs.hpp"

namespace hccl_diag::record {
namespace {

constexpr int not_executable = 126;
constexpr int not_found = 127;
constexpr int killed_by_signal = 128;

/// The terminal signals the whole process group, and mpirun takes a second Ctrl-C as an order not to clean up.
bool reached_job_already(const siginfo_t& signal, pid_t job) {
  const bool from_keyboard = signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
  const bool from_job = signal.si_code == SI_USER && signal.si_pid == job;
  return from_job || (from_keyboard && getpgid(job) == getpgrp());
}

}  // namespace

JobProcess::JobProcess() {
  sigemptyset(&awaited_);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGURG,
                           SIGXCPU, SIGPIPE, SIGCONT}) {
    sigaddset(&awaited_, signal);
  }
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) sigaddset(&awaited_, signal);
  sigprocmask(SIG_BLOCK, &awaited_, &inherited_mask_);

  // An ignored SIGCHLD would discard the job's exit status.
  const struct sigaction by_default {};
  sigaction(SIGCHLD, &by_default, &inherited_child_action_);
}

JobProcess::~JobProcess() {
  // What arrived after the job had ended was meant for the job too.
  const timespec no_wait{};
  while (sigtimedwait(&awaited_, nullptr, &no_wait) > 0) {
  }
  sigaction(SIGCHLD, &inherited_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

Ending JobProcess::run(std::vector<std::string> command, std::vector<std::string> environment) {
  const std::vector<char*> arguments = null_terminated(command);
  const std::vector<char*> variables = null_terminated(environment);
  int error_pipe[2] = {};
  if (pipe2(error_pipe, O_CLOEXEC) != 0) fail_with_errno(command.front(), "start it");
  const pid_t parent = getpid();
  const pid_t job = fork();
  if (job == 0) become(arguments.data(), variables.data(), parent, error_pipe[1]);

  int error = job < 0 ? errno : 0;
  close(error_pipe[1]);
  const bool started = job > 0 && TEMP_FAILURE_RETRY(read(error_pipe[0], &error, sizeof error)) <= 0;
  close(error_pipe[0]);
  if (started) return follow(job);

  if (job > 0) waitpid(job, nullptr, 0);
  print_warning(fmt::format("{}: cannot run it: {}", command.front(), std::strerror(error)));
  return {.status = error == ENOENT ? not_found : not_executable, .started = false};
}

void JobProcess::become(char* const* command, char* const* environment, pid_t parent, int error_pipe) const {
  // SIGKILL cannot be passed on, yet whoever sends it to us means the job to end.
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(killed_by_signal + SIGTERM);
  sigaction(SIGCHLD, &inherited_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
  execvpe(command[0], command, environment);
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) < 0 ? not_executable : not_found);
}

Ending JobProcess::follow(pid_t job) const {
  int status = 0;
  while (waitpid(job, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    if (sigwaitinfo(&awaited_, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
    if (!reached_job_already(signal, job)) kill(job, signal.si_signo);
  }
  if (WIFSIGNALED(status)) return {.status = killed_by_signal + WTERMSIG(status), .signal = WTERMSIG(status)};
  return {.status = WEXITSTATUS(status)};
}

int end_like(Ending ending) {
  if (ending.signal == 0) return ending.status;
  prctl(PR_SET_DUMPABLE, 0);  // Our core file would replace the job's.
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, ending.signal);
  std::signal(ending.signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(ending.signal);
  return ending.status;
}

}  // namespace hccl_diag::record
