#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "job/job.hpp"
#include "support/sqlite/inserter.hpp"

namespace hccl_diag::collectives {

/// Takes a value for each column. Text is valid only during the call.
using AddRow = std::function<void(std::initializer_list<sqlite::Value>)>;

struct ExportTable {
  std::string_view name;
  std::vector<sqlite::Column> columns;
  std::function<void(const Job& job, const AddRow& add)> list_rows;
};

inline sqlite::Column integer_column(std::string_view name) { return {name, "INTEGER"}; }
inline sqlite::Column text_column(std::string_view name) { return {name, "TEXT"}; }

/// Returns all tables of the export. The job must outlive them.
std::vector<ExportTable> export_tables(const Job& job);

/// The tables "breakdown", "kernels" and "idle_gaps". The job must outlive them.
std::vector<ExportTable> breakdown_tables(const Job& job);

}  // namespace hccl_diag::collectives
