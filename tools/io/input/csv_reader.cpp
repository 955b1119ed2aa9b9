#include "io/input/csv_reader.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "io/error.hpp"
#include "io/input/text.hpp"

namespace hccl_diag {
namespace {

constexpr std::size_t max_title_rows = 100;
constexpr std::size_t max_columns = 16384;

std::string heading_key(std::string_view heading) {
  std::string key = lower_case(half_width(trimmed(heading)));
  std::erase_if(key, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return key;
}

std::optional<std::size_t> find_heading(const std::vector<std::string>& headings, std::string_view wanted) {
  auto found = std::find(headings.begin(), headings.end(), wanted);
  if (found == headings.end()) {
    const std::string key = heading_key(wanted);
    found = std::find_if(headings.begin(), headings.end(), [&](const auto& cell) { return heading_key(cell) == key; });
  }
  return found == headings.end() ? std::nullopt : std::optional<std::size_t>(found - headings.begin());
}

bool means_no_value(std::string_view text) {
  const auto marks = {"", "-", "NA", "N/A", "#N/A", "NaN", "null", "None"};
  return std::any_of(marks.begin(), marks.end(), [&](const char* mark) { return equal_ignoring_case(text, mark); });
}

/// Appends the text between the quote at `at` and its partner. Returns the position after it, or npos.
std::size_t append_quoted(std::string_view text, std::size_t at, std::string& cell) {
  while (true) {
    const std::size_t quote = text.find('"', at + 1);
    if (quote == std::string_view::npos) return quote;
    cell += text.substr(at + 1, quote - at - 1);
    at = quote + 1;
    if (at == text.size() || text[at] != '"') return at;
    cell += '"';
  }
}

}  // namespace

CsvReader::CsvReader(std::string text, std::filesystem::path source, const std::vector<std::string_view>& required)
    : text_(std::move(text)), source_(std::move(source)) {
  if (trimmed(text_).empty()) fail("{}: is empty", source_.string());
  find_headings(required);
  headings_ = row_.cells;
  first_row_ = row_;
}

/// Reads a row, without its empty cells at the end.
bool CsvReader::split_row(Cursor& cursor) const {
  if (cursor.offset >= text_.size()) return false;
  cursor.line = cursor.next_line++;
  cursor.cells.clear();
  std::size_t at = cursor.offset;
  const bool comment = text_[at] == '#';
  do {
    std::string cell;
    while (text_[at] == ' ') ++at;
    if (text_[at] == '"' && !comment) {
      at = append_quoted(text_, at, cell);
      cursor.unclosed_quote = at == std::string::npos;
      at = std::min(at, text_.size());
      cursor.next_line += static_cast<std::size_t>(std::count(cell.begin(), cell.end(), '\n'));
    }
    for (; at < text_.size() && text_[at] != separator_ && text_[at] != '\n'; ++at) cell += text_[at];
    if (cursor.cells.size() == max_columns)
      fail("{}:{}: has more than {} columns", source_.string(), cursor.line, max_columns);
    cursor.cells.emplace_back(trimmed(cell));
  } while (text_[at++] == separator_);
  cursor.offset = at;
  while (!cursor.cells.empty() && cursor.cells.back().empty()) cursor.cells.pop_back();
  return true;
}

void CsvReader::find_headings(const std::vector<std::string_view>& required) {
  std::vector<std::string_view> fewest_missing = required;
  for (const char separator : {',', '\t', ';', '|'}) {
    separator_ = separator;
    row_ = {};
    while (row_.line < max_title_rows && split_row(row_)) {
      std::vector<std::string_view> missing = required;
      std::erase_if(missing, [&](std::string_view name) { return find_heading(row_.cells, name).has_value(); });
      if (missing.empty()) return;
      if (missing.size() < fewest_missing.size()) fewest_missing = missing;
    }
  }
  fail("{}: has no column \"{}\"", source_.string(), fewest_missing.front());
}

std::optional<std::size_t> CsvReader::find_column(std::string_view heading) const {
  return find_heading(headings_, heading);
}

std::size_t CsvReader::column(std::string_view heading) const {
  if (const std::optional<std::size_t> found = find_column(heading)) return *found;
  fail("{}: has no column \"{}\"", source_.string(), heading);
}

bool CsvReader::next_row() {
  while (split_row(row_)) {
    if (row_.unclosed_quote) fail_here("a quote is never closed");
    if (row_.cells.empty() || row_.cells[0].starts_with('#') || row_.cells == headings_) continue;
    if (row_.cells.size() > headings_.size()) {
      fail_here(fmt::format("has {} cells under {} headings; a cell that holds the separator needs quotes",
                            row_.cells.size(), headings_.size()));
    }
    return true;
  }
  return false;
}

std::string_view CsvReader::text(std::size_t column) const {
  return column < row_.cells.size() ? std::string_view(row_.cells[column]) : std::string_view();
}

char CsvReader::decimal_mark() {
  if (decimal_mark_) return *decimal_mark_;
  bool point = false;
  bool comma = false;
  for (Cursor cursor = first_row_; split_row(cursor);) {
    for (const std::string& cell : cursor.cells) {
      const bool fits_point = parse_written_number(cell, '.').has_value();
      const bool fits_comma = parse_written_number(cell, ',').has_value();
      point |= fits_point && !fits_comma;
      comma |= fits_comma && !fits_point;
    }
  }
  return decimal_mark_.emplace(point == comma ? '\0' : point ? '.' : ',');
}

std::optional<double> CsvReader::optional_number(std::size_t column) {
  const std::string_view cell = text(column);
  const std::optional<double> with_point = parse_written_number(cell, '.');
  const std::optional<double> with_comma = parse_written_number(cell, ',');
  if (!with_point && !with_comma) {
    if (means_no_value(cell)) return std::nullopt;
    fail_here(fmt::format(R"("{}" under "{}" is not a number)", cell, headings_.at(column)));
  }
  if (!with_point || !with_comma || *with_point == *with_comma) return with_point ? with_point : with_comma;

  if (const char mark = decimal_mark()) return mark == '.' ? with_point : with_comma;
  // Programs write decimal points, and spreadsheets that write decimal commas separate cells with semicolons.
  if (separator_ != ';' && cell.find(',') == std::string_view::npos) return with_point;
  fail_here(fmt::format(
      R"("{}" under "{}" may mean {} or {}; save the file without thousands separators, with a comma between cells)",
      cell, headings_.at(column), *with_point, *with_comma));
}

double CsvReader::number(std::size_t column) {
  if (const std::optional<double> value = optional_number(column)) return *value;
  fail_here(fmt::format("has no value under \"{}\"", headings_.at(column)));
}

std::int64_t CsvReader::integer(std::size_t column) {
  if (const std::optional<std::int64_t> exact = parse_integer(text(column))) return *exact;
  const double value = number(column);
  if (std::trunc(value) == value && std::fabs(value) < 0x1p63) return static_cast<std::int64_t>(value);
  fail_here(fmt::format(R"("{}" under "{}" is not a whole number)", text(column), headings_.at(column)));
}

void CsvReader::fail_here(std::string_view message) const { fail("{}:{}: {}", source_.string(), row_.line, message); }

}  // namespace hccl_diag
