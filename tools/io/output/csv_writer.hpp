#pragma once

#include <cmath>
#include <optional>
#include <string_view>

#include "io/output/numbers.hpp"
#include "io/output/sink.hpp"

namespace hccl_diag {

struct CsvStyle {
  bool quote_all = false;
  bool crlf = false;
};

/// Streams CSV in UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe in front. NaN and an empty
/// optional are empty cells.
class CsvWriter {
 public:
  explicit CsvWriter(Sink& out, CsvStyle style = {}) : out_(out), style_(style) {}

  CsvWriter& cell(std::string_view text);
  CsvWriter& cell(double number);
  /// Writes a number with the given function, for files that need another spelling.
  CsvWriter& cell(double number, void (*write)(Sink&, double)) {
    begin_cell(style_.quote_all);
    if (!std::isnan(number)) write(out_, number);
    return end_cell(style_.quote_all);
  }
  template <Integer T>
  CsvWriter& cell(T number) {
    begin_cell(style_.quote_all);
    write_number(out_, number);
    return end_cell(style_.quote_all);
  }
  template <class T>
  CsvWriter& cell(const std::optional<T>& maybe) {
    return maybe ? cell(*maybe) : cell("");
  }
  /// Writes a cell for each item of a range.
  template <class Range>
  CsvWriter& cells(const Range& items) {
    for (const auto& item : items) cell(item);
    return *this;
  }
  void end_row();

  template <class... Cells>
  void row(const Cells&... contents) {
    (cell(contents), ...);
    end_row();
  }

 private:
  void begin_cell(bool quoted) {
    if (row_started_) out_.put(',');
    row_started_ = true;
    if (quoted) out_.put('"');
  }
  CsvWriter& end_cell(bool quoted) {
    if (quoted) out_.put('"');
    return *this;
  }

  Sink& out_;
  CsvStyle style_;
  bool row_started_ = false;
};

}  // namespace hccl_diag
