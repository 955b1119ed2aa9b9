#include "serving/tables/table_writer.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <vector>

#include "io/output/csv_writer.hpp"

namespace hccl_diag::serving {
namespace {

constexpr std::size_t max_sqlite_columns = 2000;

std::string_view stored_name(const Column& column) {
  return column.stored_as.empty() ? column.header : column.stored_as;
}

std::string_view sql_type(ColumnType type) {
  return type == ColumnType::text ? "TEXT" : type == ColumnType::integer ? "INTEGER" : "REAL";
}

}  // namespace

ProfilerDatabase::ProfilerDatabase(const std::filesystem::path& path)
    : database_(sqlite::Database::open_for_bulk_writing(path)) {
  database_.execute(
      "CREATE TABLE data_table (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, view_name TEXT);"
      "CREATE TABLE translate (key TEXT NOT NULL PRIMARY KEY, value_en TEXT, value_zh TEXT)");
}

void ProfilerDatabase::add_view(const View& view) {
  database_.execute(fmt::format("CREATE VIEW {} AS {}", sqlite::quote_name(view.name), view.select));
  if (!view.english.empty()) {
    database_.prepare("INSERT INTO translate VALUES (?, ?, ?)", view.name, view.english, view.chinese).step();
  }
  if (!view.name.ends_with("_curve"))
    database_.prepare("INSERT INTO data_table VALUES (NULL, ?1, ?1)", view.name).step();
}

void ProfilerDatabase::finish(const std::filesystem::path& previous, const WarningSink& warn) {
  database_.execute("COMMIT");
  std::error_code absent;
  try {
    if (std::filesystem::is_regular_file(previous, absent)) copy_foreign_tables(previous);
  } catch (const sqlite::Error&) {
    warn(previous.string() + ": is damaged, so it is replaced without keeping any of its tables");
  }
  database_.close();
}

void ProfilerDatabase::copy_foreign_tables(const std::filesystem::path& previous) {
  database_.prepare("ATTACH ? AS previous", std::filesystem::absolute(previous).string()).step();
  // One of our own tables that this run has no rows for would describe another recording.
  std::vector<std::string> names;
  for (sqlite::Statement rows = database_.prepare(R"(
         SELECT name FROM previous.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'
           AND name COLLATE NOCASE NOT IN (SELECT name FROM main.sqlite_master)
           AND name NOT IN ('batch', 'batch_exec', 'batch_req', 'coordinator', 'counter', 'data_link',
             'decode_gen_speed', 'ep_balance', 'first_token_latency', 'flow', 'forward', 'kvcache', 'moe_analysis',
             'pd_split_communication', 'pd_split_kvcache', 'prefill_gen_speed', 'process', 'req_latency', 'request',
             'request_status', 'slice', 'thread'))");
       rows.step();) {
    names.emplace_back(rows.text(0));
  }
  for (const std::string& name : names) {
    database_.execute(fmt::format("CREATE TABLE main.{0} AS SELECT * FROM previous.{0}", sqlite::quote_name(name)));
  }
}

TableWriter::TableWriter(TableOutput output, std::string name, std::vector<Column> columns)
    : output_(std::move(output)), name_(std::move(name)), columns_(std::move(columns)) {}

void TableWriter::create() {
  if (exists_) return;
  exists_ = true;
  if (output_.csv_directory) {
    CsvWriter csv(csv_.emplace(*output_.csv_directory / (name_ + ".csv")));
    for (const Column& column : columns_) csv.cell(column.header);
    csv.end_row();
  }
  if (output_.database == nullptr) return;
  if (columns_.size() > max_sqlite_columns) {
    output_.warn(fmt::format("{} is left out of profiler.db: it has {} columns, and SQLite allows {}", name_,
                             columns_.size(), max_sqlite_columns));
    return;
  }
  std::vector<sqlite::Column> stored;
  for (const Column& column : columns_) {
    if (!column.is_alias) stored.push_back({stored_name(column), sql_type(column.type)});
  }
  inserter_.emplace(sqlite::create_table(output_.database->connection(), name_, stored));
}

void TableWriter::add(std::span<const Field> row) {
  if (row.size() != columns_.size()) throw std::logic_error(name_ + ": a row must have a field for each column");
  create();
  if (csv_) add_csv_row(*csv_, row);
  if (!inserter_) return;
  stored_fields_.clear();
  for (std::size_t index = 0; index < row.size(); ++index) {
    if (!columns_[index].is_alias) stored_fields_.push_back(row[index]);
  }
  inserter_->add(stored_fields_);
}

void TableWriter::add_csv_row(OutputFile& file, std::span<const Field> row) const {
  CsvWriter csv(file);
  for (std::size_t index = 0; index < row.size(); ++index) {
    const Field& field = row[index];
    if (field.type == sqlite::Type::integer) {
      csv.cell(field.integer);
    } else if (field.type == sqlite::Type::real) {
      csv.cell(field.real);
    } else {
      csv.cell(field.type == sqlite::Type::null ? columns_[index].null_in_csv : field.text);
    }
  }
  csv.end_row();
}

bool TableWriter::finish(std::vector<View> views) {
  if (csv_) csv_->commit();
  if (inserter_) {
    inserter_->flush();
    for (View& view : views) {
      if (view.select.empty()) view.select = select_all();
      output_.database->add_view(view);
    }
  }
  return exists_;
}

std::string TableWriter::select_all() const {
  std::string list;
  for (const Column& column : columns_) {
    list += fmt::format("{}{} AS {}", list.empty() ? "" : ", ", sqlite::quote_name(stored_name(column)),
                        sqlite::quote_name(column.header));
  }
  return fmt::format("SELECT {} FROM {}", list, sqlite::quote_name(name_));
}

}  // namespace hccl_diag::serving
