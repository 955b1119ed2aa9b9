#include "host/setup/settings.hpp"

#include <array>
#include <filesystem>

#include "backends/capture/writer/capture_writer.hpp"
#include "backends/profapi/profapi_backend.hpp"

namespace hccl_diag::api {
namespace {

constexpr const char* output_variable = "HCCL_DIAG_OUTPUT";
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 50;

std::string absolute_or_as_given(const std::string& path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute.string();
}

}  // namespace

Settings Settings::from(const Environment& environment) {
  constexpr std::array levels = {CaptureLevel::tasks, CaptureLevel::ops, CaptureLevel::off};
  return {.output = asks_for_capture(environment) ? absolute_or_as_given(environment.string(output_variable)) : "",
          .max_bytes = environment.bytes("HCCL_DIAG_MAX_BYTES", {capture::least_max_bytes, most_bytes},
                                         capture::default_max_bytes),
          .level = levels[environment.choice("HCCL_DIAG_LEVEL", {"tasks", "ops", "off"})],
          .graph_cache_bytes =
              environment.bytes("HCCL_DIAG_GRAPH_CACHE_BYTES", {0, most_bytes}, profapi::default_graph_cache_bytes),
          .counters = counters::Settings::from(environment),
          .pipeline = actors::PipelineOptions::from(environment)};
}

bool Settings::asks_for_capture(const Environment& environment) { return !environment.string(output_variable).empty(); }

}  // namespace hccl_diag::api
