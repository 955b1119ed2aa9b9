#include "actors/pipeline_options.hpp"

#include <algorithm>

#include "events/ids.hpp"

namespace hccl_diag::actors {

PipelineOptions PipelineOptions::from(const Environment& environment) {
  constexpr std::size_t most_threads = device_count;
  const auto stage_threads = [&](const char* name) { return environment.number(name, {0, most_threads}, 0); };
  PipelineOptions options{
      .pool_threads = environment.number("HCCL_DIAG_THREADS", {1, most_threads}, 1),
      .collector_threads = stage_threads("HCCL_DIAG_COLLECTOR_THREADS"),
      .tracker_threads = stage_threads("HCCL_DIAG_TRACKER_THREADS"),
      .reporter_threads = std::min<std::size_t>(stage_threads("HCCL_DIAG_REPORTER_THREADS"), 1),
      .intake = runtime::IntakeOptions::from(environment),
      .switch_table = static_cast<SwitchTable>(environment.choice("HCCL_DIAG_SWITCHES", {"source", "documented"}))};
  options.intake.collectors = std::max<std::size_t>(options.collector_threads, 1);
  return options;
}

}  // namespace hccl_diag::actors
