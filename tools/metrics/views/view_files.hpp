#pragma once

#include <filesystem>

#include "io/console.hpp"
#include "metrics/tree/metric_view.hpp"

namespace hccl_diag::metrics {

/// Writes metrics.csv, experiment.xml and index.html, and copies the sources of each PATH that has a viewname.
void write_view_files(const MetricView& view, const std::filesystem::path& directory, const WarningSink& warn);

}  // namespace hccl_diag::metrics
