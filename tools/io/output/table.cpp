#include "io/output/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "io/console.hpp"
#include "io/output/human.hpp"
#include "io/output/utf8.hpp"

namespace hccl_diag {
namespace {

std::string on_one_line(std::string_view text) {
  std::string line = valid_utf8(printable(text));
  std::replace(line.begin(), line.end(), '\n', ' ');
  return line;
}

}  // namespace

Cell Cell::count(std::uint64_t count) { return {format_count(count), static_cast<double>(count)}; }
Cell Cell::bytes(double bytes) { return {format_bytes(bytes), bytes}; }
Cell Cell::duration(double nanoseconds) { return {format_duration(nanoseconds), nanoseconds}; }
Cell Cell::bandwidth(double bytes_per_second) { return {format_bandwidth(bytes_per_second), bytes_per_second}; }
Cell Cell::percent(double fraction) { return {format_percent(fraction), fraction}; }
Cell Cell::decimal(double number, int decimals) {
  return {std::isfinite(number) ? fmt::format("{:.{}f}", number, decimals) : "-", number};
}

void Table::add_row(std::vector<Cell> cells) {
  if (cells.size() > headings_.size()) throw std::logic_error("a table row has more cells than headings");
  cells.resize(headings_.size(), "");
  rows_.push_back(std::move(cells));
}

bool Table::is_numeric(std::size_t column) const {
  return std::any_of(rows_.begin(), rows_.end(), [&](const auto& row) { return row[column].value.has_value(); });
}

std::string Table::text(std::size_t indent, std::size_t max_rows) const {
  const std::size_t shown = std::min(rows_.size(), max_rows);
  std::vector<std::string> lines(shown + 1, std::string(indent, ' '));
  for (std::size_t column = 0; column < headings_.size(); ++column) {
    std::vector<std::string> texts{on_one_line(headings_[column])};
    for (std::size_t row = 0; row < shown; ++row) texts.push_back(on_one_line(rows_[row][column].text));
    std::size_t width = 0;
    for (const std::string& text : texts) width = std::max(width, display_width(text));
    const bool to_right = is_numeric(column);
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string padding(width - display_width(texts[line]), ' ');
      lines[line] += (to_right ? padding + texts[line] : texts[line] + padding) + "  ";
    }
  }

  std::string result;
  for (const std::string& line : lines) result += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  if (shown < rows_.size())
    result += fmt::format("{:{}}... and {}\n", "", indent, counted(rows_.size() - shown, "more row"));
  return result;
}

}  // namespace hccl_diag
