#pragma once

#include <filesystem>

#include "serving/model/device_records.hpp"

namespace hccl_diag::serving {

/// Reads an ascend_service_profiler_*.db. Throws, naming the file, if it is damaged.
OperatorFile read_operator_file(const std::filesystem::path& path);

}  // namespace hccl_diag::serving
