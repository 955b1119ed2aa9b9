#pragma once

#include "io/output/sink.hpp"
#include "metrics/tree/metric_view.hpp"

namespace hccl_diag::metrics {

/// hpcview's HPCVIEWER document, with hidden metrics too. Each scope has an M for every value that is defined.
void write_experiment_xml(const MetricView& view, Sink& out);

}  // namespace hccl_diag::metrics
