#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "serving/analysis/summary.hpp"
#include "serving/present/moe_pictures.hpp"

namespace hccl_diag::serving {

/// Returns the content of report.html. `skipped` has a line for each input that could not be read.
std::string report_page(const Analysis& analysis, const Summary& summary, const std::vector<Picture>& pictures,
                        const std::vector<std::string>& skipped, const TimeZone& zone);

}  // namespace hccl_diag::serving
