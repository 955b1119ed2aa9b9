#pragma once

#include <functional>
#include <string_view>

#include "support/environment.hpp"

namespace hccl_diag::serving_recorder {

struct Log {
  using Sink = std::function<void(std::string_view)>;

  /// Writes to standard error what PROF_LOG_LEVEL lets through.
  static Log from(const Environment& environment);

  Sink info;
  Sink warning;
  Sink error;  ///< It is for faults that lose events.
};

}  // namespace hccl_diag::serving_recorder
