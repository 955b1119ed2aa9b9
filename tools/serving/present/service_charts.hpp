#pragma once

#include <vector>

#include "io/charts/chart.hpp"
#include "serving/analysis/summary.hpp"

namespace hccl_diag::serving {

/// Curves over the time of the recording. Those without data are left out.
struct ServiceCharts {
  std::vector<chart::Lines> latency;
  std::vector<chart::Lines> speed;
  std::vector<chart::Lines> scheduler;
};

/// The recording must have events.
ServiceCharts service_charts(const Analysis& analysis, const Summary& summary);

/// A bar for each of the slowest requests, divided into its stages.
chart::Timeline slowest_request_chart(const Analysis& analysis, const Summary& summary);

}  // namespace hccl_diag::serving
