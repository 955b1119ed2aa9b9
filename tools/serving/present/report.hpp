#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "serving/analysis/summary.hpp"
#include "serving/present/moe_pictures.hpp"

namespace hccl_diag::serving {

/// report.html. `skipped` tells, a line each, what could not be read.
std::string report_page(const Analysis& analysis, const Summary& summary, const std::vector<Picture>& pictures,
                        const std::vector<std::string>& skipped, const TimeZone& zone);

}  // namespace hccl_diag::serving
