#pragma once

#include "io/output/sink.hpp"
#include "metrics/tree/metric_view.hpp"

namespace hccl_diag::metrics {

/// A row per scope: depth, label, and each displayed metric with its percentage. An undefined value is empty.
void write_metrics_csv(const MetricView& view, Sink& out);

}  // namespace hccl_diag::metrics
