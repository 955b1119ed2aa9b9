// Facts about the chip and the calling thread: from the embedding library if it has told us how, else from Ascend's
// runtime if the job has loaded it.
#pragma once

#include <cstdint>
#include <optional>

#include "hccl_diag/control.h"

namespace hccl_diag::api {

struct LastTask {
  std::uint32_t task = 0;
  std::uint32_t stream = 0;
};

void set_runtime(const HcclDiagRuntime& runtime);
void set_chip(HcclDiagChip chip);

/// Looks for the runtime's functions that are still unknown. It may enter the kernel, so call it per communicator.
void find_ascend_runtime();

bool chip_is_910b();

/// Empty if the runtime fails.
std::optional<LastTask> last_task();

std::uint32_t current_device();

}  // namespace hccl_diag::api
