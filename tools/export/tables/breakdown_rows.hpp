#pragma once

#include <vector>

#include "export/tables/table_rows.hpp"

namespace hccl_diag::collectives {

/// The tables "breakdown", "kernels" and "idle_gaps". The job must outlive them.
std::vector<ExportTable> breakdown_tables(const Job& job);

}  // namespace hccl_diag::collectives
