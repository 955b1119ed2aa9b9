#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hccl_diag {

/// Reads a table as people and spreadsheets save it. Cells may be separated by commas, tabs, semicolons or bars.
/// Titles above the headings, blank rows, rows that start with '#' and repeats of the headings are skipped. Headings
/// match whatever their letter case, spaces and punctuation. Failures throw an `Error` with file and line.
///
///   CsvReader csv(read_text(path, 64 * mebibyte), path, {"Step", "Free"});
///   for (const std::size_t free = csv.column("Free"); csv.next_row();) total += csv.number(free);
class CsvReader {
 public:
  /// The headings are the first row that has all of `required`, which must not be empty.
  CsvReader(std::string text, std::filesystem::path source, const std::vector<std::string_view>& required);

  const std::vector<std::string>& headings() const { return headings_; }
  std::optional<std::size_t> find_column(std::string_view heading) const;
  std::size_t column(std::string_view heading) const;

  bool next_row();

  /// Returns the cell without surrounding space. Past the end of a short row it is empty.
  std::string_view text(std::size_t column) const;
  /// Returns nothing for an empty cell, "-", "N/A" and the like. The file's other numbers decide whether "1,234" has
  /// a decimal comma. If they leave it open, this fails.
  std::optional<double> optional_number(std::size_t column);
  double number(std::size_t column);
  std::int64_t integer(std::size_t column);

  /// Fails with "FILE:LINE: MESSAGE" for the current row.
  [[noreturn]] void fail_here(std::string_view message) const;

 private:
  struct Cursor {
    std::size_t offset = 0;
    std::size_t next_line = 1;
    std::size_t line = 0;  ///< Where the row in `cells` starts.
    bool unclosed_quote = false;
    std::vector<std::string> cells;
  };

  bool split_row(Cursor& cursor) const;
  void find_headings(const std::vector<std::string_view>& required);
  char decimal_mark();

  std::string text_;
  std::filesystem::path source_;
  char separator_ = ',';
  std::vector<std::string> headings_;
  Cursor first_row_;
  Cursor row_;
  std::optional<char> decimal_mark_;  ///< Caches '.' or ',', or 0 if the file does not show which.
};

}  // namespace hccl_diag
