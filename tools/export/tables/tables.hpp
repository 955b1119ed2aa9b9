// The job model as flat tables, for pandas and SQL. docs/export.md describes every column.
#pragma once

#include <filesystem>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Writes one database that holds all the tables.
void export_sqlite(const Job& job, const std::filesystem::path& file);

/// Writes a CSV file for each table.
void export_csv(const Job& job, const std::filesystem::path& directory);

}  // namespace hccl_diag::collectives
