// Usage: hccl-diag-bench-counters CPUS
// Prints, as JSON, the CPU time of one multiplexing tick for a thread that has ten groups on each CPU and four slots.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "bench/counters/list_scheduler.hpp"
#include "bench/counters/simulated_source.hpp"

namespace {

using namespace hccl_diag;

constexpr std::uint32_t groups_per_cpu = 10;
constexpr std::uint32_t slots = 4;

/// The best of several rounds, in nanoseconds.
double time_per_tick(int ticks, auto&& tick) {
  std::clock_t best = CLOCKS_PER_SEC * 3600;
  for (int round = 0; round < 7; ++round) {
    const std::clock_t begin = std::clock();
    for (int done = 0; done < ticks; ++done) tick();
    best = std::min(best, std::clock() - begin);
  }
  return 1e9 * static_cast<double>(best) / CLOCKS_PER_SEC / ticks;
}

}  // namespace

int main(int argc, char** argv) {
  const int cpus = argc == 2 ? std::atoi(argv[1]) : 0;
  if (cpus < 1) return std::fputs("Usage: hccl-diag-bench-counters CPUS\n", stderr), 2;

  std::uint64_t now = 0;
  bench::SimulatedSource source(static_cast<std::size_t>(cpus), slots);
  counters::Scheduler trees(source, [&] { return now; });
  bench::ListScheduler list(static_cast<std::size_t>(cpus), slots);
  for (std::uint32_t group = 0; group < groups_per_cpu; ++group) {
    for (int cpu = 0; cpu < cpus; ++cpu) {
      const counters::GroupNeeds needs{.slots = 1 + group % 2, .domain = cpu, .pinned = group == 0};
      trees.add(needs);
      source.declare(needs.slots);
      list.add(needs);
    }
  }
  const int cpu = cpus / 2;
  trees.schedule(cpu);
  list.schedule(cpu);

  const double by_trees = time_per_tick(100'000, [&] { ++now, trees.tick(cpu); });
  const double by_list = time_per_tick(std::max(100, 100'000 / cpus), [&] { list.pass(1), list.tick(cpu); });
  const std::uint64_t visited = trees.groups_visited();
  trees.tick(cpu);
  std::printf(R"({"trees_ns": %.1f, "list_ns": %.1f, "groups_visited": %d})"
              "\n",
              by_trees, by_list, static_cast<int>(trees.groups_visited() - visited));
  return 0;
}
