// The calls with which a serving framework switches recording, and reads its settings.

#include "actors/runtime/faults.hpp"
#include "serving_recorder/api/process_state.hpp"

namespace hccl_diag::serving_recorder {

#pragma GCC visibility push(default)
extern "C" {

void StartServerProfiler() {
  runtime::contain_faults([] { give_order(Board::Order::start); });
}

void StopServerProfiler() {
  runtime::contain_faults([] { give_order(Board::Order::stop); });
}

void RegisterProfilerStartCallback(void (*callback)()) { board().recording.set_on_start(callback); }
void RegisterProfilerStopCallback(void (*callback)()) { board().recording.on_stop = callback; }
void RegisterProfilerStartMetricCallback(void (*callback)()) { board().metrics.set_on_start(callback); }
void RegisterProfilerStopMetricCallback(void (*callback)()) { board().metrics.on_stop = callback; }

void SetProfilerCurrentStep(int step) {
  Board& shared = board();
  shared.step = step;
  // The recording ends with this very step; the controller then closes the file.
  if (step >= shared.last_step && shared.level.exchange(Board::off) != Board::off) {
    shared.last_step = std::numeric_limits<int>::min();
    runtime::contain_faults([] { running_recorder()->nudge(); });
  }
}

int GetProfilerCurrentStep() { return board().step; }

const char* GetProfPath() { return current_session().directory.c_str(); }
const char* GetAclTaskTimeLevel() { return current_session().settings.task_time_level.c_str(); }
int GetAclProfAicoreMetrics() { return current_session().settings.aicore_metrics; }
int GetTorchProfStepNum() { return current_session().settings.torch_steps; }
bool GetTorchProfStack() { return current_session().settings.torch_stacks; }
bool GetTorchProfModules() { return current_session().settings.torch_modules; }
bool GetTorchProfilerEnable() { return current_session().settings.wants_torch_profiler; }
bool GetEnableDomainFilter() { return !current_session().settings.domains.empty(); }

/// Callers declare the result as a reference, which is passed the same way.
const std::set<std::string>* GetValidDomain() { return &current_session().settings.domains; }

}  // extern "C"
#pragma GCC visibility pop

}  // namespace hccl_diag::serving_recorder
