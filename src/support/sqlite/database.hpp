#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/sqlite/statement.hpp"

namespace hccl_diag::sqlite {

/// Makes any text usable as the name of a table or column.
std::string quote_name(std::string_view name);

/// A connection, for one thread at a time.
class Database {
 public:
  /// Creates and changes no file, not even beside the database. It sees the rows in a write-ahead log, whether the
  /// writer is still running, has died, or the files were copied.
  static Database open_read_only(const std::filesystem::path& path);

  /// Reads a database from its bytes, such as those of a file that was compressed. Only failures to open name `path`.
  static Database open_image(std::string_view bytes, const std::filesystem::path& path);

  /// An empty database without a file.
  static Database open_in_memory();

  /// Opens or creates a file with SQLite's usual safety.
  static Database open_for_writing(const std::filesystem::path& path);

  /// For a file that is thrown away unless it is finished: no journal, and one transaction, which `close` commits.
  static Database open_for_bulk_writing(const std::filesystem::path& path);

  /// Runs statements that have no parameters.
  void execute(const std::string& sql);

  template <class... Parameters>
  Statement prepare(std::string_view sql, const Parameters&... parameters) const {
    Statement statement(connection_.get(), sql);
    [[maybe_unused]] int index = 0;
    (statement.bind(index++, parameters), ...);
    return statement;
  }

  /// Views do not count. Letter case is ignored.
  bool has_table(std::string_view table) const;
  bool has_column(std::string_view table, std::string_view column) const;
  /// Empty if there is no such table.
  std::vector<std::string> columns(std::string_view table) const;

  /// Commits the open transaction and closes. Destruction alone rolls it back.
  void close();

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  Database(const std::filesystem::path& path, std::string_view uri_parameters, int flags);
  void distrust_content();

  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace hccl_diag::sqlite
