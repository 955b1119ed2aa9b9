#include "serving/tables/table_writer.hpp"

#include <fmt/format.h>

#include <stdexcept>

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
