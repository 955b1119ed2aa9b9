#include "serving_recorder/actors/log.hpp"

#include "support/text.hpp"

namespace hccl_diag::serving_recorder {

Log Log::from(const Environment& environment) {
  enum Level : std::size_t { warnings, debug, information, errors, none };
  const auto level = environment.choice("PROF_LOG_LEVEL", {"warning", "debug", "info", "error", "none"});
  const auto sink = [](bool speaks) { return speaks ? Sink(warn) : Sink([](std::string_view) {}); };
  return {.info = sink(level == debug || level == information),
          .warning = sink(level < errors),
          .error = sink(level != none)};
}

}  // namespace hccl_diag::serving_recorder
