#include "export/tables/tables.hpp"

#include <fmt/format.h>

#include "export/tables/table_rows.hpp"
#include "io/output/csv_writer.hpp"
#include "io/output/output_file.hpp"

namespace hccl_diag::collectives {

void export_sqlite(const Job& job, const std::filesystem::path& file) {
  StagedFile staged(file);
  auto database = sqlite::Database::open_for_bulk_writing(staged.path());
  for (const ExportTable& table : export_tables(job)) {
    sqlite::Inserter rows = sqlite::create_table(database, table.name, table.columns);
    table.list_rows(job, [&](std::initializer_list<sqlite::Value> row) { rows.add(row); });
    rows.flush();
  }
  database.execute("CREATE INDEX ops_by_number ON ops (comm, point_to_point, number, rank)");
  database.close();
  staged.commit();
}

void export_csv(const Job& job, const std::filesystem::path& directory) {
  OutputDirectory staged(directory);
  for (const ExportTable& table : export_tables(job)) {
    OutputFile file(staged / fmt::format("{}.csv", table.name));
    CsvWriter csv(file);
    for (const sqlite::Column& column : table.columns) csv.cell(column.name);
    csv.end_row();
    table.list_rows(job, [&](std::initializer_list<sqlite::Value> row) {
      for (const sqlite::Value& value : row) {
        if (value.type == sqlite::Type::integer) {
          csv.cell(value.integer);
        } else {
          csv.cell(value.text);
        }
      }
      csv.end_row();
    });
    file.commit();
  }
  staged.commit();
}

}  // namespace hccl_diag::collectives
