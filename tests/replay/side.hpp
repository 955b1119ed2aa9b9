#pragma once

#include <hccl/hccl_diag.h>
#include <hccl_diag/comm.h>

#include <cstdint>
#include <optional>
#include <string>

#include "tests/replay/scenario.hpp"

namespace hccl_diag::replay {

/// Drives one of the two libraries, through its public C API alone.
class Side {
 public:
  virtual ~Side() = default;

  /// The step's result line, or nothing if this side has no such action.
  virtual std::optional<Json> run(const std::string& action, const Fields& step) = 0;

  /// Returns when the library has reported all that it is going to.
  virtual void settle() {}
};

inline Json result_code(std::int32_t code) { return {{"rc", code}}; }

/// Points into `name`.
HcclDiagComm comm_of(const Fields& step, std::optional<std::string>& name);

/// As libhccl fills it: what the step does not give is 0.
HcclDfxOpInfo op_info_of(const Fields& step);

/// Calls `add` with 0, 1, ... as often as the step's "repeat" says, and returns its first error.
template <class Add>
Json repeated(const Fields& step, Add add) {
  HcclResult result = HCCL_SUCCESS;
  const auto count = step.number<std::uint32_t>("repeat", 1);
  for (std::uint32_t i = 0; i < count && result == HCCL_SUCCESS; ++i) result = add(i);
  return result_code(result);
}

}  // namespace hccl_diag::replay
