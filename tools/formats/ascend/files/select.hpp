#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "support/sqlite/database.hpp"

namespace hccl_diag::ascend {

/// Opens a database, gzipped or not, without changing any file.
sqlite::Database open_database(const std::filesystem::path& path);

/// Selects `columns` of all rows. A name that ends in '?' reads as NULL where the table lacks it.
sqlite::Statement select_columns(const sqlite::Database& database, std::string_view table,
                                 const std::vector<std::string_view>& columns);

}  // namespace hccl_diag::ascend
