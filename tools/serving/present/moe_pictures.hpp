#pragma once

#include <string>
#include <vector>

#include "io/charts/chart.hpp"
#include "serving/analysis/experts.hpp"
#include "serving/analysis/moe_operators.hpp"
#include "serving/model/time_zone.hpp"

namespace hccl_diag::serving {

struct Picture {
  std::string name;  ///< Without ".png". It may hold any text from the input.
  chart::Chart chart;
  chart::Size size;
};

/// The pictures of a mixture-of-experts model for which there is data.
std::vector<Picture> moe_pictures(const std::vector<RankCompute>& compute, const std::vector<RankExchange>& exchange,
                                  const std::vector<ExpertLoad>& loads, const TimeZone& zone);

}  // namespace hccl_diag::serving
