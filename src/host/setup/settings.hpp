#pragma once

#include <cstdint>
#include <string>

#include "actors/pipeline_options.hpp"
#include "counters/settings.hpp"
#include "support/environment.hpp"

namespace hccl_diag::api {

/// Every HCCL_DIAG_ variable that the host library reads. docs/settings.md explains them.
struct Settings {
  std::string output;  ///< Absolute, since the job may change directory. Empty for no capture.
  std::uint64_t max_bytes = 0;
  CaptureLevel level = CaptureLevel::off;
  std::uint64_t graph_cache_bytes = 0;
  counters::Settings counters;
  actors::PipelineOptions pipeline;

  static Settings from(const Environment& environment);
  static bool asks_for_capture(const Environment& environment);
};

}  // namespace hccl_diag::api
