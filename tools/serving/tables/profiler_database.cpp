#include "serving/tables/profiler_database.hpp"

#include <fmt/format.h>

#include <vector>

namespace hccl_diag::serving {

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

}  // namespace hccl_diag::serving
