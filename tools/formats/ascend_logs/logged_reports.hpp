#pragma once

#include <vector>

#include "formats/ascend_logs/identities.hpp"

namespace hccl_diag::collectives::logs {

/// Turns the entries of identified processes into the model's reports. The first of `Reports::processes` are
/// `processes`, in order. The rest are those that only others tell of.
Reports reports_of(const std::vector<Process>& processes, const World& world);

}  // namespace hccl_diag::collectives::logs
