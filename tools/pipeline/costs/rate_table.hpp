#pragma once

#include <filesystem>

#include "pipeline/costs/rates.hpp"

namespace hccl_diag::pipeline {

/// Reads measured curves, one to a line: kind, key, the units of x and y, and points written x:y.
Rates read_rate_table(const std::filesystem::path& path);

}  // namespace hccl_diag::pipeline
