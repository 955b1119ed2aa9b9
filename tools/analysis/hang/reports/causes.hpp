// The rules that find a cause in the reports. Each returns nothing where it does not apply.
#pragma once

#include "analysis/hang/reports/report_index.hpp"

namespace hccl_diag::collectives::hang {

/// The first error that is no timeout, and that precedes the timeouts.
std::optional<Cause> find_first_error(const ReportIndex& index);

/// The first heartbeat event near the time at which the job stopped.
std::optional<Cause> find_first_heartbeat_event(const ReportIndex& index);

/// Arguments that HCCL found to differ when it set up a link.
std::optional<Cause> find_stated_mismatch(const ReportIndex& index);

/// Differences between `waits`, which are of one communicator. Their numbers are compared only if `has_all`.
std::optional<Cause> compare_ops(const ReportIndex& index, const ReportList& waits, bool has_all);

/// Follows the reported waits to the processes that wait for nobody.
std::optional<Cause> follow_reported_waits(const ReportIndex& index);

}  // namespace hccl_diag::collectives::hang
