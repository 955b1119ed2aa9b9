#include "support/sqlite/inserter.hpp"

#include <algorithm>

namespace hccl_diag::sqlite {
namespace {

constexpr std::size_t batch_values = 512;
constexpr std::size_t batch_text_bytes = 1 << 20;

// OR FAIL spares SQLite the journal with which it would undo half a statement.
std::string insert_sql(std::string_view table, std::size_t columns, std::size_t values) {
  std::string sql = "INSERT OR FAIL INTO " + quote_name(table) + " VALUES (?";
  for (std::size_t value = 1; value < values; ++value) sql += value % columns == 0 ? "),(?" : ",?";
  return sql + ")";
}

}  // namespace

Inserter::Inserter(Database& database, std::string_view table)
    : column_count_(std::max<std::size_t>(database.columns(table).size(), 1)),
      values_per_batch_(std::max<std::size_t>(batch_values / column_count_, 1) * column_count_),
      insert_one_(database.prepare(insert_sql(table, column_count_, column_count_))),
      insert_batch_(database.prepare(insert_sql(table, column_count_, values_per_batch_))) {}

void Inserter::add(std::span<const Value> row) {
  if (row.size() != column_count_) throw std::logic_error("a row must have a value for each column");
  pending_.insert(pending_.end(), row.begin(), row.end());
  for (const Value& value : row) {
    if (value.type == Type::text) pending_text_ += value.text;
  }
  if (pending_.size() == values_per_batch_ || pending_text_.size() > batch_text_bytes) flush();
}

void Inserter::flush() {
  /// Rows that failed are not tried again.
  struct Forget {
    Inserter& inserter;
    ~Forget() {
      inserter.pending_.clear();
      inserter.pending_text_.clear();
    }
  } const forget{*this};

  const bool whole_batch = pending_.size() == values_per_batch_;
  Statement& statement = whole_batch ? insert_batch_ : insert_one_;
  const auto parameter_count = static_cast<int>(whole_batch ? values_per_batch_ : column_count_);
  const char* text = pending_text_.data();
  int parameter = 0;
  for (Value& value : pending_) {
    value.text = {text, value.text.size()};
    text += value.text.size();
    statement.bind_borrowed(parameter, value);
    if (++parameter == parameter_count) {
      statement.step();
      parameter = 0;
    }
  }
}

Inserter create_table(Database& database, std::string_view table, const std::vector<Column>& columns) {
  std::string definitions;
  for (const Column& column : columns) {
    definitions.append(definitions.empty() ? "" : ", ").append(quote_name(column.name)).append(" ").append(column.type);
  }
  const std::string name = quote_name(table);
  database.execute("DROP TABLE IF EXISTS " + name + "; CREATE TABLE " + name + " (" + definitions + ")");
  return {database, table};
}

}  // namespace hccl_diag::sqlite
