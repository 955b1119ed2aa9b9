#pragma once

#include "io/console.hpp"
#include "io/output/sink.hpp"
#include "metrics/tree/metric_view.hpp"

namespace hccl_diag::metrics {

/// One page with a tree that folds and sorts, and the sources beside it. Warns of sources that it cannot include.
void write_tree_page(const MetricView& view, Sink& out, const WarningSink& warn);

}  // namespace hccl_diag::metrics
