// The calls with which a serving framework switches recording, and reads its settings.

#include "actors/runtime/faults.hpp"
#include "serving_recorder/api/process_state.hpp"

namespace hccl_diag::serving_recorder {

#pragma GCC visibility push(default)
extern "C" {

void StartServerProfiler() {
  runtime::contain_faults([] { run_command(SharedState::Command::start); });
}

void StopServerProfiler() {
  runtime::contain_faults([] { run_command(SharedState::Command::stop); });
}

void RegisterProfilerStartCallback(void (*callback)()) { shared_state().recording.set_on_start(callback); }
void RegisterProfilerStopCallback(void (*callback)()) { shared_state().recording.on_stop = callback; }
void RegisterProfilerStartMetricCallback(void (*callback)()) { shared_state().metrics.set_on_start(callback); }
void RegisterProfilerStopMetricCallback(void (*callback)()) { shared_state().metrics.on_stop = callback; }

void SetProfilerCurrentStep(int step) {
  SharedState& shared = shared_state();
  shared.step = step;
  // The recording ends with this very step; the controller then closes the file.
  if (step >= shared.last_step && shared.level.exchange(SharedState::off) != SharedState::off) {
    shared.last_step = std::numeric_limits<int>::min();
    runtime::contain_faults([] { running_recorder()->wake(); });
  }
}

int GetProfilerCurrentStep() { return shared_state().step; }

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
