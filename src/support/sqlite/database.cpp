#include "support/sqlite/database.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <new>

#include "support/saved_text/repair.hpp"

namespace hccl_diag::sqlite {
namespace {

namespace fs = std::filesystem;

/// Two bytes of the header: 1 for a rollback journal, 2 for a write-ahead log.
constexpr std::size_t journal_kind_offset = 18;

std::string uri_of(const fs::path& path, std::string_view parameters) {
  std::string uri = "file://";
  for (const char c : fs::absolute(path).string()) {
    uri += c == '%' ? "%25" : c == '?' ? "%3F" : c == '#' ? "%23" : std::string(1, c);
  }
  return uri.append("?").append(parameters);
}

bool uses_write_ahead_log(const fs::path& path) {
  std::array<char, journal_kind_offset + 1> header{};
  std::ifstream(path, std::ios::binary).read(header.data(), header.size());
  return header.back() == 2;
}

/// SQLite keeps its other files beside the target of a symbolic link.
bool has_companion(const fs::path& path, const char* suffix) {
  std::error_code absent;
  return fs::file_size(fs::canonical(path, absent) += suffix, absent) > 0 && !absent;
}

/// SQLite notices missing pages, but reads the missing part of one as zeros.
bool lacks_end_of_last_page(const Database& database, const fs::path& path) {
  Statement size = database.prepare("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
  std::error_code absent;
  return size.step() && fs::file_size(path, absent) < static_cast<std::uintmax_t>(size.integer(0));
}

}  // namespace

std::string quote_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : valid_utf8(name)) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

Database::Database(const fs::path& path, std::string_view uri_parameters, int flags) {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(uri_of(path, uri_parameters).c_str(), &connection,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (status != SQLITE_OK) {
    const int cause = sqlite3_system_errno(connection);
    throw Error(path.string() + ": cannot open: " + (cause != 0 ? std::strerror(cause) : sqlite3_errstr(status)));
  }
  sqlite3_busy_timeout(connection, 5000);
}

void Database::distrust_content() {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  // Otherwise a quoted column that the file lacks would silently read as a string.
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
}

// A plain read-only connection to a database with a write-ahead log creates the log and its index, and writes to the
// index. Each state of those two files needs its own way around that.
Database Database::open_read_only(const fs::path& path) {
  std::error_code absent;
  if (fs::exists(path, absent) && !fs::is_regular_file(path, absent)) throw Error(path.string() + ": is not a file");
  const bool has_log = has_companion(path, "-wal");
  const bool needs_private_index = has_log && !has_companion(path, "-shm");
  const std::string_view parameters = needs_private_index          ? "vfs=unix-none"
                                      : has_log                    ? "readonly_shm=1"
                                      : uses_write_ahead_log(path) ? "immutable=1"
                                                                   : "";
  Database database(path, parameters, SQLITE_OPEN_READONLY);
  sqlite3_db_config(database.connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  database.distrust_content();
  if (needs_private_index) database.execute("PRAGMA locking_mode=EXCLUSIVE");
  // One snapshot for all queries; this is also where a foreign file is found out.
  database.execute("BEGIN; SELECT count(*) FROM sqlite_master");
  if (!has_log && lacks_end_of_last_page(database, path)) throw Error(path.string() + ": is cut short");
  return database;
}

Database Database::open_image(std::string_view bytes, const fs::path& path) {
  Database database(path, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY);
  auto* image = static_cast<unsigned char*>(sqlite3_malloc64(bytes.size() + 1));
  if (image == nullptr) throw std::bad_alloc();
  std::copy(bytes.begin(), bytes.end(), image);
  if (bytes.size() >= journal_kind_offset + 2) std::fill_n(image + journal_kind_offset, 2, 1);
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  sqlite3* connection = database.connection_.get();
  database.distrust_content();
  if (sqlite3_deserialize(connection, "main", image, size, size,
                          SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_READONLY) != SQLITE_OK ||
      sqlite3_exec(connection, "SELECT count(*) FROM sqlite_master", nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw Error(path.string() + ": " + sqlite3_errmsg(connection));
  }
  return database;
}

Database Database::open_in_memory() { return {"/memory", "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY}; }

Database Database::open_for_writing(const fs::path& path) {
  return {path, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
}

Database Database::open_for_bulk_writing(const fs::path& path) {
  Database database = open_for_writing(path);
  database.execute("PRAGMA page_size=16384; PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN");
  return database;
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw_last_error(connection_.get());
  }
}

bool Database::has_table(std::string_view table) const {
  return prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE", table).step();
}

bool Database::has_column(std::string_view table, std::string_view column) const {
  return prepare("SELECT 1 FROM pragma_table_info(?) WHERE name = ? COLLATE NOCASE", table, column).step();
}

std::vector<std::string> Database::columns(std::string_view table) const {
  std::vector<std::string> names;
  for (Statement rows = prepare("SELECT name FROM pragma_table_info(?)", table); rows.step();) {
    names.emplace_back(rows.text(0));
  }
  return names;
}

void Database::close() {
  if (sqlite3_get_autocommit(connection_.get()) == 0) execute("COMMIT");
  connection_.reset();
}

}  // namespace hccl_diag::sqlite
