#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/output/numbers.hpp"

namespace hccl_diag {

/// A cell holds text. A quantity also holds its value, by which an HTML page sorts the column.
struct Cell {
  Cell(std::string text) : text(std::move(text)) {}
  Cell(std::string_view text) : text(text) {}
  Cell(const char* text) : text(text) {}
  Cell(std::string text, double value) : text(std::move(text)), value(value) {}
  /// An integer is taken for an identifier, such as a rank, and gets no thousands separators.
  template <Integer T>
  Cell(T number) : Cell(std::to_string(number), static_cast<double>(number)) {}

  static Cell count(std::uint64_t count);
  static Cell bytes(double bytes);
  static Cell duration(double nanoseconds);
  static Cell bandwidth(double bytes_per_second);
  static Cell percent(double fraction);
  static Cell decimal(double number, int decimals);

  std::string text;
  std::optional<double> value;
};

/// Rows for people to read, in a terminal or (through `HtmlPage`) a browser. A column that holds a quantity is aligned
/// to the right.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) : headings_(std::move(headings)) {}

  /// A short row is filled with empty cells.
  void add_row(std::vector<Cell> cells);

  const std::vector<std::string>& headings() const { return headings_; }
  const std::vector<std::vector<Cell>>& rows() const { return rows_; }
  bool empty() const { return rows_.empty(); }
  bool is_numeric(std::size_t column) const;

  /// Aligned lines, each indented and ending in a newline, with control characters spelt out. Rows past `max_rows` are
  /// counted in a last line.
  std::string text(std::size_t indent = 2, std::size_t max_rows = SIZE_MAX) const;

 private:
  std::vector<std::string> headings_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace hccl_diag
