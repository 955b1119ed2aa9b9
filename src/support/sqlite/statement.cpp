#include "support/sqlite/statement.hpp"

#include <sqlite3.h>

#include "support/saved_text/repair.hpp"

namespace hccl_diag::sqlite {
namespace {

void bind_value(sqlite3_stmt* statement, int parameter, const Value& value, sqlite3_destructor_type lifetime) {
  const int position = parameter + 1;
  int status = SQLITE_OK;
  if (value.type == Type::integer) {
    status = sqlite3_bind_int64(statement, position, value.integer);
  } else if (value.type == Type::real) {
    status = sqlite3_bind_double(statement, position, value.real);
  } else if (value.type == Type::text && !is_utf8(value.text)) {
    // SQLite stores any bytes as text, but its clients then fail to read the row.
    const std::string text = valid_utf8(value.text);
    status = sqlite3_bind_text64(statement, position, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } else if (value.type == Type::text) {
    const char* text = value.text.empty() ? "" : value.text.data();  // A null pointer would bind NULL.
    status = sqlite3_bind_text64(statement, position, text, value.text.size(), lifetime, SQLITE_UTF8);
  } else {
    status = sqlite3_bind_null(statement, position);
  }
  if (status != SQLITE_OK) throw_last_error(sqlite3_db_handle(statement));
}

}  // namespace

void throw_last_error(sqlite3* connection) {
  const std::string cause = sqlite3_errmsg(connection);
  const char* file = sqlite3_db_filename(connection, "main");
  throw Error(std::string(file == nullptr ? "" : file) + ": " + cause);
}

void Statement::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Statement::Statement(sqlite3* connection, std::string_view sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection, sql.data(), static_cast<int>(sql.size()), &statement, nullptr) != SQLITE_OK) {
    throw_last_error(connection);
  }
  statement_.reset(statement);
}

void Statement::bind(int parameter, const Value& value) {
  bind_value(statement_.get(), parameter, value, SQLITE_TRANSIENT);
}

void Statement::bind_borrowed(int parameter, const Value& value) {
  bind_value(statement_.get(), parameter, value, SQLITE_STATIC);
}

bool Statement::step() {
  const int status = sqlite3_step(statement_.get());
  if (status == SQLITE_ROW) return true;
  reset();
  if (status != SQLITE_DONE) throw_last_error(sqlite3_db_handle(statement_.get()));
  return false;
}

void Statement::reset() { sqlite3_reset(statement_.get()); }

int Statement::column_count() const { return sqlite3_column_count(statement_.get()); }

Type Statement::type(int column) const {
  switch (sqlite3_column_type(statement_.get(), column)) {
    case SQLITE_INTEGER:
      return Type::integer;
    case SQLITE_FLOAT:
      return Type::real;
    case SQLITE_TEXT:
      return Type::text;
    case SQLITE_BLOB:
      return Type::blob;
    default:
      return Type::null;
  }
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

double Statement::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string_view Statement::text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  if (text == nullptr) return {};
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

}  // namespace hccl_diag::sqlite
