#include "bench/core/stress/stress.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "backends/capture/reader/live_rings.hpp"
#include "bench/core/stress/callers.hpp"
#include "bench/core/stress/model.hpp"
#include "bench/core/stress/observers.hpp"
#include "bench/core/workload/standard_op.hpp"
#include "support/text.hpp"

namespace hccl_diag::bench::stress {
namespace {

using Timer = std::chrono::steady_clock;

/// Settings that the user has made are kept. Returns them all, for the report.
std::string draw_settings(std::mt19937_64& random) {
  std::string drawn;
  const auto draw = [&](const std::string& name, std::initializer_list<const char*> values) {
    const std::string variable = "HCCL_DIAG_" + name;
    setenv(variable.c_str(), values.begin()[random() % values.size()], 0);
    drawn += text(" {}={}", name, getenv(variable.c_str()));
  };
  draw("THREADS", {"1", "2", "4"});
  draw("COLLECTOR_THREADS", {"0", "0", "1", "3"});
  draw("TRACKER_THREADS", {"0", "0", "1", "4"});
  draw("REPORTER_THREADS", {"0", "1"});
  draw("LANE_CAPACITY", {"3", "64", "1000", "8192"});
  draw("ON_FULL", {"wait", "drop", "block"});
  draw("GRAPH_CACHE_BYTES", {"16K", "256K"});
  return drawn;
}

/// Goes on until the time is up and, however slow the machine, each part has had some turns.
void run_job(Callers& callers, std::mt19937_64& random, Timer::time_point end) {
  std::atomic<bool> over = false;
  std::vector<std::thread> threads(4 + random() % 12);
  for (std::thread& thread : threads) {
    thread = std::thread([&, seed = random()] {
      for (std::mt19937_64 own_random(seed); !over;) callers.make_some_calls(own_random);
    });
  }
  for (int flips = 0; flips < 8 || flips % 2 == 0 || Timer::now() < end; ++flips) {
    const std::uint64_t calls_due = callers.calls_made() + random() % 8000;
    while (callers.calls_made() < calls_due) std::this_thread::sleep_for(std::chrono::microseconds(200));
    callers.flip_switches(note_profiler_starting, note_profiler_stopped);
  }
  over = true;
  for (std::thread& thread : threads) thread.join();
  callers.destroy_all();
}

std::string check_round(std::deque<History>& histories, const std::filesystem::path& directory) {
  if (hccl_diag_flush() != HCCL_SUCCESS) return "the last flush gave up";
  if (std::string breach = sort_records(histories); !breach.empty()) return breach;
  if (std::string breach = read_capture(directory, histories); !breach.empty()) return breach;

  std::uint64_t dropped = 0;
  for (std::size_t index = 0; index < histories.size(); ++index) {
    if (const std::string breach = find_breach(histories[index]); !breach.empty()) {
      return text("communicator {}: {}", index, breach);
    }
    dropped += histories[index].dropped;
  }
  const HcclDiagLoss loss = current_loss();
  if (loss.dropped_calls != dropped)
    return text("the API counts {} drops, the capture {}", loss.dropped_calls, dropped);
  if (dropped != 0 && std::string_view(getenv("HCCL_DIAG_ON_FULL")) == "block") return "calls were dropped under block";
  if (loss.abandoned_messages + loss.refused_records + loss.unwritten_events != 0) return "a healthy backend lost some";
  return "";
}

int run_round(std::uint64_t seed, Timer::time_point end, const std::filesystem::path& directory, Fault fault) {
  std::mt19937_64 random(seed);
  const std::string settings = draw_settings(random);
  setenv("HCCL_DIAG_OUTPUT", directory.c_str(), 1);
  setenv("HCCL_DIAG_MAX_BYTES", "64G", 1);
  for (const char* changes_the_model : {"HCCL_DIAG_LEVEL", "HCCL_DIAG_SWITCHES"}) unsetenv(changes_the_model);

  watch_profiler(fault);
  Callers callers;
  run_job(callers, random, end);
  const std::string breach = check_round(callers.histories(), directory);
  std::puts(text("seed {}:{}: {} calls on {} communicators, {} dropped: {}", seed, settings, callers.calls_made(),
                 callers.histories().size(), current_loss().dropped_calls, breach.empty() ? "ok" : "BREACH: " + breach)
                .c_str());
  return breach.empty() ? 0 : 1;
}

}  // namespace

Fault fault_named(std::string_view name) {
  const std::initializer_list<std::string_view> names = {"", "lose", "repeat", "reorder", "late"};
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::invalid_argument(text("no fault is named {}", name));
  return static_cast<Fault>(found - names.begin());
}

int run(double seconds, std::uint64_t seed, Fault fault) {
  const auto end = Timer::now() + std::chrono::duration_cast<Timer::duration>(std::chrono::duration<double>(seconds));
  int status = 0;
  do {
    std::string directory = std::filesystem::temp_directory_path() / "hccl-diag-stress-XXXXXX";
    if (mkdtemp(directory.data()) == nullptr) throw std::runtime_error(text("{}: {}", directory, error_text(errno)));
    std::fflush(stdout);
    const pid_t round = fork();
    if (round == 0)
      std::exit(run_round(seed, std::min(end, Timer::now() + std::chrono::milliseconds(300)), directory, fault));
    if (round < 0 || waitpid(round, &status, 0) < 0) status = 1;
    if (WIFSIGNALED(status)) std::puts(text("seed {}: BREACH: ended by signal {}", seed, WTERMSIG(status)).c_str());
    capture::collect_dead_rings(directory);
    std::filesystem::remove_all(directory);
    ++seed;
  } while (status == 0 && Timer::now() < end);
  return status == 0 ? 0 : 1;
}

}  // namespace hccl_diag::bench::stress
