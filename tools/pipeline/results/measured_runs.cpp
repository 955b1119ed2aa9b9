#include "pipeline/results/measured_runs.hpp"

#include "io/error.hpp"
#include "io/input/csv_reader.hpp"
#include "io/input/file.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr std::uint64_t max_profile_bytes = 16 * mebibyte;
constexpr std::size_t max_measured_runs = 4096;  // Each becomes two columns.

struct MeasuredColumn {
  std::string_view heading;
  std::optional<Pipe> pipe;  ///< None for the total.
};

constexpr MeasuredColumn measured_columns[] = {
    {"aicore_time(us)", std::nullopt}, {"aiv_time(us)", std::nullopt},    {"aic_mac_time(us)", Pipe::m},
    {"mac_time(us)", Pipe::m},         {"aic_mte1_time(us)", Pipe::mte1}, {"mte1_time(us)", Pipe::mte1},
    {"aic_mte2_time(us)", Pipe::mte2}, {"aiv_mte2_time(us)", Pipe::mte2}, {"mte2_time(us)", Pipe::mte2},
    {"aiv_mte3_time(us)", Pipe::mte3}, {"mte3_time(us)", Pipe::mte3},     {"aic_fixpipe_time(us)", Pipe::fix},
    {"fixpipe_time(us)", Pipe::fix},   {"aiv_vec_time(us)", Pipe::v},     {"vec_time(us)", Pipe::v},
};

/// Which of the columns a file has depends on the chip and the kernel.
CsvReader open_measured_file(const std::filesystem::path& path) {
  const std::string text = read_text(path, max_profile_bytes);
  for (const MeasuredColumn& column : measured_columns) {
    try {
      return {text, path, {column.heading}};
    } catch (const Error&) {
      continue;
    }
  }
  fail("{}: has no column of pipe times, such as \"aiv_time(us)\"; expected msprof's PipeUtilization.csv",
       path.string());
}

/// Passes over the rows of units and of totals that people add in a spreadsheet.
bool next_data_row(CsvReader& csv) {
  while (csv.next_row()) {
    const std::string label = lower_case(csv.text(0));
    bool has_units_only = true;
    for (std::size_t column = 0; column < csv.headings().size(); ++column) {
      const std::string_view cell = csv.text(column);
      has_units_only &= cell.empty() || cell == "-" || cell == "us" || cell == "(us)" || cell == "\u00B5s";
    }
    if (!has_units_only && label != "total" && label != "sum" && label != "\u5408\u8BA1") return true;
  }
  return false;
}

double measured_time(CsvReader& csv, std::size_t column) {
  const bool is_number = parse_written_number(csv.text(column), '.') || parse_written_number(csv.text(column), ',');
  return is_number ? csv.number(column) : 0;
}

}  // namespace

MeasuredRuns read_measured_runs(const std::filesystem::path& path) {
  CsvReader csv = open_measured_file(path);
  std::vector<std::pair<std::size_t, std::optional<Pipe>>> columns;
  for (const MeasuredColumn& column : measured_columns) {
    if (const std::optional<std::size_t> found = csv.find_column(column.heading))
      columns.emplace_back(*found, column.pipe);
  }

  MeasuredRuns runs;
  for (std::size_t row = 0; next_data_row(csv); ++row) {
    for (const auto& [column, pipe] : columns) {
      const double time = measured_time(csv, column);
      if (time == 0) continue;
      if (runs.empty() || runs.back().row != row) runs.push_back({row});
      std::optional<double>& sum = pipe ? runs.back().pipes[static_cast<std::size_t>(*pipe)] : runs.back().total;
      sum = sum.value_or(0) + time;
    }
    if (runs.size() > max_measured_runs)
      csv.fail_here(fmt::format("at most {} rows can be compared", max_measured_runs));
  }
  if (runs.empty()) fail("{}: has no row with a measured time", path.string());
  return runs;
}

}  // namespace hccl_diag::pipeline
