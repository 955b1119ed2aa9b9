#include "pipeline/results/result_files.hpp"

#include "io/output/output_file.hpp"
#include "pipeline/results/chart_page.hpp"
#include "pipeline/results/chart_picture.hpp"
#include "pipeline/results/csv_files.hpp"
#include "pipeline/results/pie_page.hpp"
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
    {"instruction_cycle_consumption.html", &WantedFiles::statistics, write_pie_page},
};

}  // namespace

std::filesystem::path chip_directory(const std::filesystem::path& directory, std::size_t number) {
  return number == 0 ? directory : directory / ("chip" + std::to_string(number + 1));
}

void write_results(const std::vector<const Simulation*>& chips, const std::filesystem::path& directory,
                   WantedFiles wanted) {
  using std::filesystem::perms;
  OutputDirectory staged(directory);
  // A file system that has no modes, such as FAT, is no reason to lose the results.
  std::error_code ignored;
  if (wanted.owner_only) std::filesystem::permissions(staged.path(), perms::owner_all, ignored);
  for (std::size_t number = 0; number < chips.size(); ++number) {
    for (const ResultFile& result : result_files) {
      if (!(wanted.*result.group)) continue;
      const std::filesystem::path path = chip_directory(staged.path(), number) / result.name;
      OutputFile file(path);
      result.write(*chips[number], file);
      file.commit();
      if (wanted.owner_only) std::filesystem::permissions(path, perms::owner_read | perms::owner_write, ignored);
    }
  }
  staged.commit();
}

}  // namespace hccl_diag::pipeline
