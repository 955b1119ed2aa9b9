#include "metrics/views/view_files.hpp"

#include "io/output/output_file.hpp"
#include "metrics/tree/source_finder.hpp"
#include "metrics/views/experiment_xml.hpp"
#include "metrics/views/metrics_csv.hpp"
#include "metrics/views/tree_page.hpp"

namespace hccl_diag::metrics {
namespace {

/// File by file: replacing the folder as a whole could delete what the user keeps there.
void copy_source(const std::filesystem::path& source, const Config& config, const std::filesystem::path& directory) {
  for (const SearchPath& path : config.search_paths) {
    if (path.copy_to.empty()) continue;
    const std::filesystem::path inside = source.lexically_relative(std::filesystem::canonical(path.directory));
    if (inside.empty() || *inside.begin() == "..") continue;
    const std::filesystem::path destination = directory / path.copy_to / inside;
    if (std::error_code absent; std::filesystem::equivalent(source, destination, absent)) return;
    StagedFile copy(destination);
    std::filesystem::copy_file(source, copy.path());
    return copy.commit();
  }
}

}  // namespace

void write_view_files(const MetricView& view, const std::filesystem::path& directory, const WarningSink& warn) {
  OutputDirectory staged(directory);
  const auto write = [&](std::string_view name, const auto& writer) {
    OutputFile file(staged / name);
    writer(view, file);
    file.commit();
  };
  write("metrics.csv", write_metrics_csv);
  write(experiment_file_name, write_experiment_xml);
  write("index.html", [&](const MetricView& shown, Sink& out) { write_tree_page(shown, out, warn); });
  staged.commit();
  for (const NameId source : view.sources()) copy_source(view.name(source), view.config(), directory);
}

}  // namespace hccl_diag::metrics
