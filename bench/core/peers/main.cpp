// Usage: hccl-diag-peers [NAME...]
// Times our calls beside other recorders', taking turns so that all meet the same machine. Prints a JSON line for
// each contender, load and unit, in nanoseconds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <numeric>
#include <thread>
#include <vector>

#include "bench/core/peers/contender.hpp"
#include "bench/core/stand_in/stand_in.hpp"
#include "bench/core/workload/standard_op.hpp"

namespace hccl_diag::bench {
namespace {

using stand_in::ticks;

struct LoadShape {
  const char* name;
  int ops_in_a_row;
  int runs_per_turn;
};
constexpr LoadShape burst{"burst", 4, 64};
constexpr LoadShape sustained{"sustained", 1024, 1};
constexpr int turns = 21;

/// Samples in ticks, each including one reading of the timer.
struct Samples {
  std::vector<double> values;
  std::vector<double> means_of_turns;
};

double quantile(std::vector<double> values, double fraction) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// Times each task alone if `each_task`, for the quantiles. Otherwise times an op's tasks together, which keeps the
/// timer out of the mean, and the whole op.
void take_turn(Contender& contender, const LoadShape& load, bool each_task, Samples& task, Samples& op) {
  static const auto tasks = standard_tasks();
  double task_total = 0;
  double op_total = 0;
  for (int run = 0; run < load.runs_per_turn; ++run) {
    for (int index = 0; index < load.ops_in_a_row; ++index) {
      const std::uint64_t op_begin = ticks();
      contender.begin_op();
      const std::uint64_t tasks_begin = ticks();
      for (const HcclDiagTask& next : tasks) {
        const std::uint64_t begin = each_task ? ticks() : 0;
        contender.add_task(next);
        if (each_task) task.values.push_back(static_cast<double>(ticks() - begin));
      }
      task_total += static_cast<double>(ticks() - tasks_begin);
      contender.end_op();
      if (!each_task) op_total += op.values.emplace_back(ticks() - op_begin);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  contender.settle();
  if (each_task) return;
  const double ops = load.runs_per_turn * load.ops_in_a_row;
  task.means_of_turns.push_back(task_total / ops);
  op.means_of_turns.push_back(op_total / ops);
}

class Timer {
 public:
  Timer() {
    std::vector<double> costs(10'000);
    for (double& cost : costs) {
      const std::uint64_t begin = ticks();
      cost = static_cast<double>(ticks() - begin);
    }
    std::sort(costs.begin(), costs.end());
    own_cost_ = std::accumulate(costs.begin(), costs.begin() + 9000, 0.0) / 9000;
  }

  double nanoseconds(double measured, int readings) const {
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - begin_;
    return (measured - readings * own_cost_) * elapsed.count() / static_cast<double>(ticks() - begin_ticks_);
  }

 private:
  std::chrono::steady_clock::time_point begin_ = std::chrono::steady_clock::now();
  std::uint64_t begin_ticks_ = ticks();
  double own_cost_ = 0;
};

struct Entrant {
  const char* name;
  std::unique_ptr<Contender> contender;
  Samples task;
  Samples op;
};

/// The mean is the median turn's, so that a turn in which the thread was preempted does not set it.
void print_row(const Entrant& entrant, const LoadShape& load, bool of_op, const Timer& timer) {
  const Samples& samples = of_op ? entrant.op : entrant.task;
  const auto time_at = [&](const std::vector<double>& values, double fraction) {
    return timer.nanoseconds(quantile(values, fraction), of_op ? 3 : 1);
  };
  std::printf(R"({"name": "%s", "load": "%s", "unit": "%s", "mean": %.1f, "p50": %.0f, "p99": %.0f, "p99.9": %.0f})"
              "\n",
              entrant.name, load.name, of_op ? "op" : "task",
              time_at(samples.means_of_turns, 0.5) / (of_op ? 1 : StandardOps::tasks_per_op),
              time_at(samples.values, 0.5), time_at(samples.values, 0.99), time_at(samples.values, 0.999));
}

void compare(std::deque<Entrant>& entrants, const LoadShape& load, const Timer& timer) {
  for (int turn = 0; turn < 2 * turns; ++turn) {
    for (Entrant& entrant : entrants) take_turn(*entrant.contender, load, turn % 2 == 0, entrant.task, entrant.op);
  }
  for (Entrant& entrant : entrants) {
    print_row(entrant, load, false, timer);
    if (entrant.contender->has_ops()) print_row(entrant, load, true, timer);
    entrant.task = entrant.op = {};
  }
}

}  // namespace
}  // namespace hccl_diag::bench

int main(int argc, char** argv) {
  using namespace hccl_diag::bench;
  const std::vector<std::string_view> chosen(argv + 1, argv + argc);
  std::deque<Entrant> entrants;
  for (const auto& [name, make] : {std::pair("floor", &make_floor),
                                   {"hccl-diag", &make_hccl_diag},
                                   {"synchronous reporter", &make_synchronous_reporter},
                                   {"LTTng-UST", &make_lttng},
                                   {"spdlog async", &make_spdlog}}) {
    if (!chosen.empty() && std::find(chosen.begin(), chosen.end(), name) == chosen.end()) continue;
    if (std::unique_ptr<Contender> contender = make()) entrants.push_back({name, std::move(contender)});
  }
  const Timer timer;
  for (const LoadShape& load : {burst, sustained}) compare(entrants, load, timer);
}
