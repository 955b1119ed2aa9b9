#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <deque>
#include <fstream>
#include <thread>

#include "bench/core/program/commands.hpp"
#include "bench/core/stand_in/stand_in.hpp"
#include "bench/core/workload/standard_op.hpp"
#include "support/text.hpp"

namespace hccl_diag::bench {
namespace {

using Seconds = std::chrono::duration<double>;
using Stopwatch = std::chrono::steady_clock;

double seconds_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

/// All threads but this one are the library's.
double runtime_cpu_seconds() { return seconds_of(CLOCK_PROCESS_CPUTIME_ID) - seconds_of(CLOCK_THREAD_CPUTIME_ID); }

/// Unlike the figure in /proc/self/status, this one is exact.
double resident_kib() {
  std::ifstream totals("/proc/self/smaps_rollup");
  std::string word;
  while (totals >> word && word != "Rss:") {
  }
  double kib = 0;
  totals >> kib;
  return kib;
}

/// Stays with a communicator for as long as its lane lasts, so that at full speed each is a busy one.
void issue_load(std::deque<StandardOps>& comms, std::uint64_t ops, double events_per_second) {
  constexpr std::uint64_t ops_per_turn = 1024;
  const Stopwatch::time_point begin = Stopwatch::now();
  for (std::uint64_t op = 0; op < ops; ++op) {
    comms[op / ops_per_turn % comms.size()].issue();
    if (events_per_second == 0) continue;
    const Seconds due(static_cast<double>((op + 1) * StandardOps::calls_per_op) / events_per_second);
    std::this_thread::sleep_until(begin + std::chrono::duration_cast<Stopwatch::duration>(due));
  }
  expect_success(hccl_diag_flush());
}

}  // namespace

int measure_load(const Options& options) {
  const auto half_ops = static_cast<std::uint64_t>(options.number("events", 1e6)) / StandardOps::calls_per_op / 2;
  const double rate = options.number("rate", 0);
  const double kib_at_start = resident_kib();

  std::deque<StandardOps> comms;
  std::deque<StandardOps> unused;
  for (std::uint32_t index = 0; index < std::max(options.number("comms", 1), 1.0); ++index) {
    comms.emplace_back(text("busy_{}", index), index % 65, options.number("graph", 0) != 0);
  }
  while (static_cast<double>(unused.size()) < options.number("unused-comms", 0)) {
    unused.emplace_back(text("unused_{}", unused.size()));
  }
  stand_in::start(static_cast<std::uint64_t>(options.number("switches", stand_in::all_switches)));

  const double cpu_at_start = runtime_cpu_seconds();
  const Stopwatch::time_point begin = Stopwatch::now();
  issue_load(comms, half_ops, rate);
  const double kib_halfway = resident_kib();
  issue_load(comms, half_ops, rate);
  const double seconds = Seconds(Stopwatch::now() - begin).count();
  const double cpu = runtime_cpu_seconds() - cpu_at_start;
  const double kib_at_end = resident_kib();

  double idle_cpu = 0;
  if (const Seconds idle(options.number("idle", 0)); idle.count() != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));  // Until the collector has parked.
    idle_cpu = -runtime_cpu_seconds();
    std::this_thread::sleep_for(idle);
    idle_cpu += runtime_cpu_seconds();
  }

  const HcclDiagLoss loss = current_loss();
  std::puts(text(R"({{"events": {}, "records": {}, "seconds": {}, "runtime_cpu_seconds": {}, "idle_cpu_seconds": {}, )"
                 R"("added_kib_halfway": {}, "added_kib": {}, "dropped_calls": {}, "uncached_records": {}}})",
                 2 * half_ops * StandardOps::calls_per_op, stand_in::records_accepted(), seconds, cpu, idle_cpu,
                 kib_halfway - kib_at_start, kib_at_end - kib_at_start, loss.dropped_calls, loss.uncached_records)
                .c_str());
  return 0;
}

}  // namespace hccl_diag::bench
