#pragma once

#include <vector>

#include "serving/model/device_records.hpp"
#include "serving/model/recording.hpp"
#include "serving/read/inputs.hpp"

namespace hccl_diag::serving {

// Both read their files on all cores, and skip those that are damaged or copies of others.

Recording load_recording(const Inputs& inputs, const InputWarnings& warnings);
std::vector<OperatorFile> load_operator_files(const Inputs& inputs, const InputWarnings& warnings);

}  // namespace hccl_diag::serving
