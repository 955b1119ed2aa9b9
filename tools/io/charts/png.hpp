#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/charts/chart.hpp"

namespace hccl_diag::chart {

/// A PNG file of `rgb`, which has three bytes for each pixel, row by row from the top.
std::string encode_png(std::span<const std::uint8_t> rgb, Size size);

}  // namespace hccl_diag::chart
