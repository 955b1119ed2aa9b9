#pragma once

#include <filesystem>
#include <functional>

#include "io/console.hpp"
#include "metrics/tree/line_profile.hpp"
#include "metrics/tree/metric_view.hpp"

namespace hccl_diag::metrics {

/// Makes a profile of a directory of captures.
using CaptureReader = std::function<LineProfile(const std::filesystem::path&)>;

/// Reads an HPCVIEW file and all that it names; each profile once, however many metrics select from it. A FILE metric
/// that names a directory may select by a column's name as well as by its position.
MetricView load_view(const std::filesystem::path& input, const CaptureReader& read_capture, const WarningSink& warn);

/// All the columns of the profile that was made of `input`.
MetricView view_of_capture(const std::filesystem::path& input, const LineProfile& profile);

}  // namespace hccl_diag::metrics
