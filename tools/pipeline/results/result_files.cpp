#include "pipeline/results/result_files.hpp"

#include "io/output/output_file.hpp"
#include "pipeline/results/chart_page.hpp"
#include "pipeline/results/chart_picture.hpp"
#include "pipeline/results/csv_files.hpp"
#include "pipeline/results/trace_file.hpp"

namespace hccl_diag::pipeline {
namespace {

struct ResultFile {
  std::string_view name;
  bool WantedFiles::*group;
  void (*write)(const Simulation&, Sink&);
};

constexpr ResultFile result_files[] = {
    {"trace.json", &WantedFiles::timeline, write_trace},
    {"timeline.csv", &WantedFiles::timeline, write_timeline},
    {"pipeline.png", &WantedFiles::timeline, write_chart_picture},
    {page_name, &WantedFiles::timeline, write_chart_page},
    {"Pipe_statistic.csv", &WantedFiles::statistics, write_pipe_statistics},
    {"Instruction_statistic.csv", &WantedFiles::statistics, write_instruction_statistics},
    {"critical_path.csv", &WantedFiles::statistics, write_critical_path},
    {"stalls.csv", &WantedFiles::statistics, write_stalls},
};

}  // namespace

std::filesystem::path chip_directory(const std::filesystem::path& directory, std::size_t number) {
  return number == 0 ? directory : directory / ("chip" + std::to_string(number + 1));
}

void write_results(const std::vector<const Simulation*>& chips, const std::filesystem::path& directory,
                   WantedFiles wanted) {
  OutputDirectory staged(directory);
  for (std::size_t number = 0; number < chips.size(); ++number) {
    for (const ResultFile& result : result_files) {
      if (!(wanted.*result.group)) continue;
      OutputFile file(chip_directory(staged.path(), number) / result.name);
      result.write(*chips[number], file);
      file.commit();
    }
  }
  staged.commit();
}

}  // namespace hccl_diag::pipeline
