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
  void (*list_rows)(const Job& job, const AddRow& add);
};

std::vector<ExportTable> export_tables();

}  // namespace hccl_diag::collectives
