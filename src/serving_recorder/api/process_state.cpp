#include "serving_recorder/api/process_state.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "actors/runtime/faults.hpp"
#include "actors/runtime/wait_limits.hpp"
#include "serving_recorder/actors/fork_guard.hpp"

namespace hccl_diag::serving_recorder {
namespace {

enum class Stage : std::uint8_t { not_started, starting, started };

constinit SharedState the_state;
constinit std::atomic<Recorder*> the_recorder = nullptr;
constinit std::atomic<Stage> stage = Stage::not_started;
constinit thread_local std::int64_t cached_thread_id = 0;

/// Never destroyed, since callers may still be running at exit.
const Session& default_session = *new Session{.directory = with_home_expanded(Settings().directory)};

/// The parent's threads are gone and its file is not ours, so its recorder is abandoned without being touched.
void forget_parents_recorder() {
  ForkGuard::after_fork_in_child();
  the_recorder = nullptr;
  stage = Stage::not_started;
  the_state.level = SharedState::off;
  the_state.last_step = SharedState::no_step_limit;
  cached_thread_id = 0;
  if (const int descriptor = the_state.minute_descriptor.exchange(-1); descriptor >= 0) close(descriptor);
}

void finish_at_exit() {
  if (Recorder* recorder = the_recorder) runtime::contain_faults([&] { recorder->finish(); });
}

void start_recorder_if_needed() {
  static constinit std::atomic<bool> has_handlers = false;
  if (!has_handlers.exchange(true)) {
    pthread_atfork(ForkGuard::before_fork, ForkGuard::after_fork_in_parent, forget_parents_recorder);
    std::atexit(finish_at_exit);
  }
  const Environment environment;
  const std::string config_path = environment.string("SERVICE_PROF_CONFIG_PATH");
  if (the_recorder != nullptr || (config_path.empty() && the_state.command != SharedState::Command::start)) return;
  // The job may change its directory later.
  the_recorder =
      new Recorder(the_state, config_path.empty() ? "" : std::filesystem::absolute(config_path).string(), environment);
  the_recorder.load()->review();
}

/// One caller does the work while the others wait for it.
void start_once(Stage from) noexcept {
  if (stage.compare_exchange_strong(from, Stage::starting)) {
    runtime::contain_faults(start_recorder_if_needed);
    stage = Stage::started;
  } else {
    runtime::await_other_caller([] { return stage == Stage::started; });
  }
}

}  // namespace

SharedState& shared_state() noexcept {
  if (stage.load(std::memory_order_acquire) != Stage::started) [[unlikely]] {
    start_once(Stage::not_started);
  }
  return the_state;
}

Recorder* running_recorder() noexcept {
  shared_state();
  return the_recorder;
}

void run_command(SharedState::Command command) {
  shared_state().command = command;
  if (the_recorder == nullptr) start_once(Stage::started);
  if (Recorder* recorder = the_recorder) {
    recorder->review();
    recorder->flush();
  }
}

const Session& current_session() noexcept {
  const Session* session = shared_state().session;
  return session != nullptr ? *session : default_session;
}

std::int64_t calling_thread_id() noexcept {
  if (cached_thread_id == 0) cached_thread_id = ::syscall(SYS_gettid);
  return cached_thread_id;
}

}  // namespace hccl_diag::serving_recorder
