#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/console.hpp"
#include "support/sqlite/database.hpp"

namespace hccl_diag::serving {

/// MindStudio Insight shows a view whose name ends in "_curve" as a line chart, and those in `data_table` as tables.
struct View {
  std::string_view name;
  std::string_view english;  ///< One line on what it shows, if any.
  std::string_view chinese;
  std::string select;  ///< Empty for the whole table under its CSV headers.
};

/// A new profiler.db.
class ProfilerDatabase {
 public:
  explicit ProfilerDatabase(const std::filesystem::path& path);

  sqlite::Database& connection() { return database_; }
  void add_view(const View& view);

  /// Takes over the tables that others added to the `previous` database, if there is one, and closes.
  void finish(const std::filesystem::path& previous, const WarningSink& warn);

 private:
  void copy_foreign_tables(const std::filesystem::path& previous);

  sqlite::Database database_;
};

}  // namespace hccl_diag::serving
