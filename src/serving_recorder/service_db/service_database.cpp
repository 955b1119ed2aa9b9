#include "serving_recorder/service_db/service_database.hpp"

#include <algorithm>

namespace hccl_diag::service_db {
namespace {

namespace fs = std::filesystem;

/// Parsers accept only these characters in a file's name.
fs::path service_file_name(const ProcessIdentity& process) {
  std::string host = process.host;
  const auto is_foreign = [](char c) {
    return !((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '-');
  };
  std::replace_if(host.begin(), host.end(), is_foreign, '_');
  return "ms_service_" + host + "-" + std::to_string(process.pid) + ".db";
}

sqlite::Database open_with_tables(const fs::path& path) {
  sqlite::Database database = sqlite::Database::open_for_writing(path);
  // ms_service_profiler.parse refuses a file that the group may write. The log inherits these permissions.
  std::error_code unsupported;
  fs::permissions(path, fs::perms::others_all | fs::perms::group_write, fs::perm_options::remove, unsupported);
  // A profile need not survive a power cut, and waiting for the disk would fill the lanes.
  database.execute(R"(
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE IF NOT EXISTS Meta (name TEXT, value TEXT, slice TEXT DEFAULT '');
    CREATE TABLE IF NOT EXISTS slice (id INTEGER PRIMARY KEY AUTOINCREMENT, timestamp INTEGER, duration INTEGER,
      name TEXT, depth INTEGER, track_id INTEGER, cat TEXT, args TEXT, cname TEXT, end_time INTEGER, flag_id TEXT,
      pid INTEGER, tid INTEGER);
    CREATE TABLE IF NOT EXISTS Mstx (message TEXT, flag INTEGER, markId INTEGER, timestamp INTEGER,
      endTimestamp INTEGER, pid INTEGER, tid INTEGER);
    CREATE TABLE IF NOT EXISTS process (pid TEXT PRIMARY KEY, process_name TEXT, label TEXT,
      process_sort_index INTEGER, parentPid TEXT);
    CREATE TABLE IF NOT EXISTS thread (track_id INTEGER PRIMARY KEY, tid TEXT, pid TEXT, thread_name TEXT,
      thread_sort_index INTEGER);
    CREATE TABLE IF NOT EXISTS counter (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, pid TEXT, timestamp INTEGER,
      cat TEXT, args TEXT);
    CREATE TABLE IF NOT EXISTS flow (id INTEGER PRIMARY KEY AUTOINCREMENT, flow_id TEXT, name TEXT, cat TEXT,
      track_id INTEGER, timestamp INTEGER, type TEXT);
    COMMIT)");
  return database;
}

void run_with(sqlite::Statement& statement, std::initializer_list<sqlite::Value> values) {
  int parameter = 0;
  for (const sqlite::Value& value : values) statement.bind_borrowed(parameter++, value);
  statement.step();
}

std::int64_t integer_from(sqlite::Statement query) { return query.step() ? query.integer(0) : 0; }

}  // namespace

ServiceDatabase::ServiceDatabase(const fs::path& directory, ProcessIdentity process)
    : process_(std::move(process)),
      path_(directory / service_file_name(process_)),
      database_(open_with_tables(path_)),
      add_slice_(
          database_.prepare("INSERT INTO slice VALUES (NULL, ?1, ?2 - ?1, ?5, 0, ?4, ?6, ?7, '', ?2, '', ?3, ?4)")),
      add_mstx_(database_.prepare("INSERT INTO Mstx VALUES (?, ?, ?, ?, ?, ?, ?)")),
      add_thread_(database_.prepare("INSERT OR IGNORE INTO thread VALUES (?1, ?1, ?2, ?1, 0)")),
      has_slices_(database_.prepare("SELECT 1 FROM slice LIMIT 1").step()),
      next_mark_id_(integer_from(database_.prepare("SELECT max(markId) + 1 FROM Mstx"))),
      lost_before_(static_cast<std::uint64_t>(
          integer_from(database_.prepare("SELECT value FROM Meta WHERE name = 'lost_events'")))) {
  database_
      .prepare("INSERT OR IGNORE INTO process VALUES (?1, ?1, ?2, 0, ?3)", process_.pid, process_.host,
               process_.parent_pid)
      .step();
}

void ServiceDatabase::begin() {
  if (!in_transaction_) database_.execute("BEGIN");
  in_transaction_ = true;
}

void ServiceDatabase::add(const Row& row) {
  begin();
  if (threads_.insert(row.tid).second) run_with(add_thread_, {row.tid, process_.pid});
  if (row.kind == RowKind::slice) {
    run_with(add_slice_, {row.start, row.end, process_.pid, row.tid, row.name, row.domain, row.attributes});
    has_slices_ = true;
  } else {
    const int flag = row.kind == RowKind::mstx_span ? 2 : 1;
    run_with(add_mstx_, {row.attributes, flag, next_mark_id_++, row.start, row.end, process_.pid, row.tid});
  }
}

void ServiceDatabase::commit(const Meta& meta, std::uint64_t lost_events) {
  Meta all = meta;
  all.try_emplace("hostname", process_.host);
  all.try_emplace("ppid", std::to_string(process_.parent_pid));
  all["lost_events"] = std::to_string(lost_before_ + lost_events);
  // ms_service_profiler.parse reads one table only: `slice` if Meta has a column of that name, else Mstx.
  const bool marks_slices = has_slices_ || next_mark_id_ == 0;
  if (all != written_meta_ || marks_slices != written_meta_marks_slices_) write_meta(all, marks_slices);

  if (in_transaction_) database_.execute("COMMIT");
  in_transaction_ = false;
  written_meta_ = std::move(all);
  written_meta_marks_slices_ = marks_slices;
}

void ServiceDatabase::write_meta(const Meta& meta, bool marks_slices) {
  begin();
  if (marks_slices != database_.has_column("Meta", "slice")) {
    database_.execute(std::string("DROP TABLE Meta; CREATE TABLE Meta (name TEXT, value TEXT") +
                      (marks_slices ? ", slice TEXT DEFAULT '')" : ")"));
  }
  database_.execute("DELETE FROM Meta");
  sqlite::Statement insert = database_.prepare("INSERT INTO Meta (name, value) VALUES (?, ?)");
  for (const auto& [key, value] : meta) run_with(insert, {key, value});
}

void ServiceDatabase::roll_back() noexcept {
  in_transaction_ = false;
  threads_.clear();
  try {
    for (sqlite::Statement* statement : {&add_slice_, &add_mstx_, &add_thread_}) statement->reset();
    database_.execute("ROLLBACK");
  } catch (const std::exception&) {
    // On a full disk SQLite has rolled back by itself.
  }
}

}  // namespace hccl_diag::service_db
