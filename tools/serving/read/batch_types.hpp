#pragma once

#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// Sets the role of each process and the batch type of each event.
void derive_batch_types(Recording& recording);

}  // namespace hccl_diag::serving
