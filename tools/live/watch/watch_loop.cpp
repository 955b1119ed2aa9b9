#include "live/watch/watch_loop.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <ctime>

#include "io/error.hpp"
#include "io/output/output_file.hpp"
#include "io/output/utf8.hpp"
#include "io/wall_clock.hpp"
#include "live/stacks/stuck_interpreters.hpp"
#include "live/watch/watch_output.hpp"

namespace hccl_diag::collectives::watch {
namespace {

Time read_clock(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<Time>(now.tv_sec) * second + static_cast<Time>(now.tv_nsec);
}

/// A large job is looked at less often, to stay near a twentieth of a core. With the 2 s between heartbeats, the
/// longest pause still names a rank within 5 s of the stall time.
Time pause_after(Time cpu_time) { return std::clamp(20 * cpu_time, second, 2500 * millisecond); }

/// Holds back the signals that end a watch, so that they come between two looks. Ignored ones, as under nohup, stay so.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action {};
      if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals_, signal);
    }
  }

  /// Returns whether one came. Until the first call they end the process, so a long first look can be broken off.
  bool wait(Time duration) const {
    ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    const timespec timeout{static_cast<time_t>(duration / second), static_cast<long>(duration % second)};
    return ::sigtimedwait(&signals_, nullptr, &timeout) > 0;
  }

 private:
  sigset_t signals_{};
};

void print_now(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail_with_errno("standard output", "write");
  }
}

/// Overwrites the screen line by line, which does not flicker and leaves the terminal in no special mode.
void draw_screen(const Status& status, Time now, const std::string& warning) {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < 3 || size.ws_col < 2) size = {24, 80, 0, 0};
  const std::size_t columns = size.ws_col - 1U;
  std::string text = screen_text(status, now, columns, size.ws_row - 2U);
  if (!warning.empty()) text += shortened(printable(warning), columns) + '\n';
  std::string frame = "\x1b[H";
  for (const char c : text) frame += c == '\n' ? std::string_view("\x1b[K\n") : std::string_view(&c, 1);
  print_now(frame + "\x1b[J");
}

/// A full disk must not end a watch that has run for weeks. The file's own timestamp then shows that it is old.
class MetricsFile {
 public:
  explicit MetricsFile(const Options& options)
      : path_(options.prometheus), capture_(std::filesystem::weakly_canonical(options.directories.front())) {}

  void write(const Status& status, Time now, const WarningSink& warn) {
    if (path_.empty()) return;
    try {
      write_output_file(path_, prometheus_text(status, capture_, now));
      state_ = State::written;
    } catch (const Error& error) {
      if (state_ == State::untried) throw;
      if (std::exchange(state_, State::failing) == State::written) warn(error.what());
    }
  }

 private:
  enum class State : std::uint8_t { untried, written, failing };

  std::filesystem::path path_;
  std::string capture_;
  State state_ = State::untried;
};

}  // namespace

void watch_job(const Options& options) {
  const bool on_screen = !options.json && ::isatty(STDOUT_FILENO) != 0;
  std::string last_warning;
  const WarningSink warn = [&](std::string_view message) {
    last_warning = message;
    print_warning(message);
  };
  live::JobFollower follower(options.directories, warn);
  Watcher watcher(options.stall);
  MetricsFile metrics(options);

  const auto look_once = [&] {
    const Time cpu_before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    live::dump_stuck_interpreters(options.directories, live::Redump::seldom);
    const Status status = watcher.judge(follower.look(read_clock(CLOCK_MONOTONIC)));
    const Time now = wall_clock_now();
    metrics.write(status, now, warn);
    if (on_screen) {
      draw_screen(status, now, last_warning);
    } else if (status.is_news) {
      print_now(json_line(status, now));
    }
    return read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
  };
  const StopSignals stop;
  while (!stop.wait(pause_after(look_once()))) {
  }
}

}  // namespace hccl_diag::collectives::watch
