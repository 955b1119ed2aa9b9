#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/sqlite/database.hpp"

namespace hccl_diag::sqlite {

/// Appends rows to a table, many to a statement. Rows reach the table by the next `flush`, which destruction does not
/// do. A row has a value for each column of the table, and its text is copied.
class Inserter {
 public:
  Inserter(Database& database, std::string_view table);

  void add(std::span<const Value> row);
  void add(std::initializer_list<Value> row) { add(std::span(row.begin(), row.size())); }
  void flush();

 private:
  std::size_t column_count_;
  std::size_t values_per_batch_;
  Statement insert_one_;
  Statement insert_batch_;
  std::vector<Value> pending_;  ///< Of their text only the size counts; the bytes are in `pending_text_`.
  std::string pending_text_;
};

struct Column {
  std::string_view name;
  std::string_view type;  ///< Trusted SQL, such as "INTEGER".
};

/// Creates a table, in place of any of that name.
Inserter create_table(Database& database, std::string_view table, const std::vector<Column>& columns);

}  // namespace hccl_diag::sqlite
