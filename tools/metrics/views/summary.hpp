#pragma once

#include <cstddef>
#include <string>

#include "io/output/sink.hpp"
#include "metrics/tree/metric_view.hpp"

// Both show the `top` scopes with the highest values of the sorting metric, each with its ancestors, in tree order.

namespace hccl_diag::metrics {

/// The tree, and then the highest lines wherever they are.
std::string text_summary(const MetricView& view, std::size_t top);

void write_json_summary(const MetricView& view, std::size_t top, Sink& out);

}  // namespace hccl_diag::metrics
