#include "formats/ascend/files/readers.hpp"
#include "io/error.hpp"
#include "io/input/file.hpp"

namespace hccl_diag::ascend {

sqlite::Database open_database(const std::filesystem::path& path) {
  return is_gzipped(path) ? sqlite::Database::open_image(read_bytes(path, gibibyte), path)
                          : sqlite::Database::open_read_only(path);
}

sqlite::Statement select_columns(const sqlite::Database& database, std::string_view table,
                                 const std::vector<std::string_view>& columns) {
  if (!database.has_table(table)) fail("has no table {}", table);
  std::string list;
  for (std::string_view column : columns) {
    const bool optional = column.ends_with('?');
    if (optional) column.remove_suffix(1);
    const bool present = database.has_column(table, column);
    if (!present && !optional) fail("table {} has no column {}", table, column);
    list += (list.empty() ? "" : ", ") + (present ? sqlite::quote_name(column) : "NULL");
  }
  return database.prepare(fmt::format("SELECT {} FROM {}", list, sqlite::quote_name(table)));
}

}  // namespace hccl_diag::ascend
