#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace hccl_diag::sqlite {

/// Any failure. Its text is "FILE: CAUSE".
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws the latest failure of `connection`.
[[noreturn]] void throw_last_error(sqlite3* connection);

enum class Type { null, integer, real, text, blob };

/// A value on its way into a database. It refers to text and does not own it. NaN is stored as NULL, and a byte
/// that is not UTF-8 as U+FFFD.
struct Value {
  Value() = default;
  Value(std::nullptr_t) {}
  template <std::integral T>
  Value(T number) : type(Type::integer), integer(static_cast<std::int64_t>(number)) {}
  Value(double number) : type(Type::real), real(number) {}
  Value(std::string_view text) : type(Type::text), text(text) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  template <class T>
  Value(const std::optional<T>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}

  Type type = Type::null;
  std::int64_t integer = 0;
  double real = 0;
  std::string_view text;
};

/// A prepared statement. Parameters and columns both count from 0.
///
///   for (Statement rows = database.prepare("SELECT a FROM t WHERE b = ?", 7); rows.step();) use(rows.integer(0));
class Statement {
 public:
  Statement(sqlite3* connection, std::string_view sql);

  /// Copies text.
  void bind(int parameter, const Value& value);
  /// The text must stay as it is until the statement has run.
  void bind_borrowed(int parameter, const Value& value);

  /// Moves to the next row. After the last it returns false, and the statement is ready to run again.
  bool step();
  /// Makes it ready to run again before its last row.
  void reset();

  int column_count() const;

  Type type(int column) const;
  bool is_null(int column) const { return type(column) == Type::null; }
  /// These convert as SQLite does; NULL is 0 or empty. Text stays valid until the next step.
  std::int64_t integer(int column) const;
  double real(int column) const;
  std::string_view text(int column) const;

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };

  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
};

}  // namespace hccl_diag::sqlite
