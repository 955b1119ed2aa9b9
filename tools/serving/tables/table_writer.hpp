#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/console.hpp"
#include "io/output/output_file.hpp"
#include "serving/model/time_zone.hpp"
#include "support/sqlite/database.hpp"
#include "support/sqlite/inserter.hpp"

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

/// Refers to its text, which must outlive the call that writes its row.
using Field = sqlite::Value;

/// Where tables go. Each destination is optional.
struct TableOutput {
  std::optional<std::filesystem::path> csv_directory;
  ProfilerDatabase* database = nullptr;
  TimeZone zone;
  WarningSink warn;

  TableOutput csv_only() const { return {csv_directory, nullptr, zone, warn}; }
  TableOutput database_only() const { return {std::nullopt, database, zone, warn}; }
};

enum class ColumnType : std::uint8_t { text, integer, real };

struct Column {
  std::string header;
  ColumnType type = ColumnType::text;
  std::string_view stored_as;  ///< Its name in the database, if that differs.
  bool is_alias = false;       ///< It repeats the column that is stored under that name, and is not stored itself.
  std::string_view null_in_csv;
};

/// Streams rows into NAME.csv and the table NAME. Neither exists before the first row.
class TableWriter {
 public:
  TableWriter(TableOutput output, std::string name, std::vector<Column> columns);

  /// Adds a row, which must have a field for each column.
  void add(std::span<const Field> row);
  void add(std::initializer_list<Field> row) { add(std::span(row.begin(), row.size())); }

  /// Makes the table exist even if no row follows.
  void create();

  /// Completes the table and, if it exists, adds its views. Returns whether it exists.
  bool finish(std::vector<View> views = {});

 private:
  void add_csv_row(OutputFile& file, std::span<const Field> row) const;
  std::string select_all() const;

  TableOutput output_;
  std::string name_;
  std::vector<Column> columns_;
  bool exists_ = false;
  std::optional<OutputFile> csv_;
  std::optional<sqlite::Inserter> inserter_;
  std::vector<Field> stored_fields_;
};

}  // namespace hccl_diag::serving
