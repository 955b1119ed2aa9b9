#include "io/output/csv_writer.hpp"

#include <array>
#include <cmath>
#include <cstdint>

#include "io/output/utf8.hpp"

namespace hccl_diag {
namespace {

enum CellNeed : std::uint8_t { needs_quotes = 1, needs_doubling = 2, needs_validation = 4 };

constexpr std::array<std::uint8_t, 256> needs_of_byte = [] {
  std::array<std::uint8_t, 256> needs{};
  // Some spreadsheets split at semicolons and tabs too, which could start a formula in the middle of a cell.
  for (const unsigned char separator : {',', ';', '\t', '\n', '\r'}) needs[separator] = needs_quotes;
  needs['"'] = needs_quotes | needs_doubling;
  needs[0] = needs_validation;
  for (std::size_t byte = 0x80; byte < needs.size(); ++byte) needs[byte] = needs_validation;
  return needs;
}();

/// Tells whether a spreadsheet would run the text as a formula. It does not run a signed number or a lone sign.
bool reads_as_formula(std::string_view text) {
  if (text.empty()) return false;
  if (text[0] == '\t' || text[0] == '\r') return true;
  while (text.size() > 1 && text[0] == ' ') text.remove_prefix(1);
  if (text[0] == '=' || text[0] == '@') return true;
  if ((text[0] != '+' && text[0] != '-') || text.size() == 1) return false;
  double number = 0;
  return std::from_chars(text.begin() + 1, text.end(), number).ptr != text.end() || !std::isfinite(number);
}

}  // namespace

CsvWriter& CsvWriter::cell(std::string_view text) {
  unsigned needs = 0;
  for (const char c : text) needs |= needs_of_byte[static_cast<unsigned char>(c)];
  std::string validated;
  if ((needs & needs_validation) != 0) text = validated = valid_utf8(text);

  const bool quoted = style_.quote_all || (needs & needs_quotes) != 0;
  begin_cell(quoted);
  if (reads_as_formula(text)) out_.put('\'');
  if ((needs & needs_doubling) == 0) {
    out_.write(text);
  } else {
    for (const char c : text) {
      if (c == '"') out_.put('"');
      out_.put(c);
    }
  }
  return end_cell(quoted);
}

CsvWriter& CsvWriter::cell(double number) { return cell(number, write_number); }

void CsvWriter::end_row() {
  if (style_.crlf) out_.put('\r');
  out_.put('\n');
  row_started_ = false;
}

}  // namespace hccl_diag
