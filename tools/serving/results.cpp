#include "serving/results.hpp"

#include <algorithm>
#include <array>

#include "io/output/output_file.hpp"
#include "serving/present/report.hpp"
#include "serving/tables/tables.hpp"
#include "serving/timeline/timeline.hpp"

namespace hccl_diag::serving {
namespace {

namespace fs = std::filesystem;

/// Requests are users' data, so results are closed to those outside the owner's group.
void close_to_others(const fs::path& path) {
  std::error_code unsupported;
  fs::permissions(path, fs::perms::others_all | fs::perms::group_write, fs::perm_options::remove, unsupported);
}

std::vector<std::string> publish(OutputDirectory& directory) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory.path())) {
    close_to_others(entry.path());
    names.push_back(entry.path().filename().string());
  }
  close_to_others(directory.path());
  directory.commit();
  std::ranges::sort(names);
  return names;
}

/// MindStudio Insight lists the tables in the order in which they are written here.
void write_service_tables(const Analysis& analysis, const TableOutput& output) {
  constexpr std::array writers = {write_request_table,           write_batch_tables,   write_kv_cache_table,
                                  write_disaggregation_tables,   write_forward_tables, write_coordinator_table,
                                  write_batch_membership_tables, write_queue_tables,   write_latency_tables};
  Progress progress("Writing tables", writers.size());
  for (const auto write : writers) {
    write(analysis, output);
    progress.advance();
  }
}

void draw_everything(const Results& results, const TimeZone& zone, const InputWarnings& warnings, Timeline& timeline) {
  const Recording& recording = results.analysis.recording;
  std::vector<fs::path> msprof_traces;
  for (const ProfDirectory& directory : results.inputs.prof_directories) append_all(msprof_traces, directory.traces);

  draw_foreign_traces(results.inputs.torch_traces, msprof_traces.size(), warnings, timeline);
  draw_events(recording, zone, timeline);
  draw_processes(recording, timeline);
  draw_operators(results.operator_files, !recording.events.empty(), timeline);
  draw_collectives(results.capture, timeline);
  draw_foreign_traces(msprof_traces, 0, warnings, timeline);
  timeline.finish();
}

/// Copies file by file and never replaces the directory, because the output's PROF_* directory may be the input's.
void copy_operator_tables(const ProfDirectory& directory, const fs::path& output, const InputWarnings& warnings,
                          std::vector<std::string>& written) {
  const auto is_summary = [](const fs::path& table) { return table.filename().string().starts_with("op_summary"); };
  if (std::ranges::none_of(directory.operator_tables, is_summary)) return;
  for (const fs::path& table : directory.operator_tables) {
    StagedFile copy(output / directory.name / table.filename());
    if (std::error_code error; !fs::copy_file(table, copy.path(), error)) {
      warnings.skipped(table.string() + ": cannot copy: " + error.message());
      continue;
    }
    copy.commit();
  }
  written.push_back(directory.name + "/");
}

}  // namespace

std::vector<std::string> write_results(const Results& results, const ParseOptions& options,
                                       const InputWarnings& warnings) {
  const Analysis& analysis = results.analysis;
  OutputDirectory directory(options.output);
  std::optional<ProfilerDatabase> database;
  if (options.write_database) database.emplace(directory / "profiler.db");

  const std::vector<RankCompute> compute = find_expert_compute(results.operator_files, options.moe_layers);
  const std::vector<RankExchange> exchange = find_expert_exchange(results.operator_files);
  if (options.write_csv || database) {
    const TableOutput tables{options.write_csv ? std::optional(directory.path()) : std::nullopt,
                             database ? &*database : nullptr, options.zone, warnings.warn};
    write_service_tables(analysis, tables);
    write_moe_tables(compute, exchange, tables);
  }

  std::optional<OutputFile> trace;
  if (options.write_trace) trace.emplace(directory / "chrome_tracing.json");
  if (trace || database) {
    Timeline timeline(trace ? &*trace : nullptr, database ? &database->connection() : nullptr);
    draw_everything(results, options.zone, warnings, timeline);
  }
  if (trace) trace->commit();
  if (database) database->finish(options.output / "profiler.db", warnings.warn);

  const std::vector<Picture> pictures =
      moe_pictures(compute, exchange, find_expert_loads(analysis.recording, warnings.warn), options.zone);
  Progress progress("Drawing pictures", pictures.size());
  for (const Picture& picture : pictures) {
    write_output_file(directory / (as_file_name(picture.name) + ".png"), chart::to_png(picture.chart, picture.size));
    progress.advance();
  }
  write_output_file(directory / "report.html",
                    report_page(analysis, results.summary, pictures, results.skipped, options.zone));

  std::vector<std::string> written = publish(directory);
  for (const ProfDirectory& prof : results.inputs.prof_directories) {
    copy_operator_tables(prof, options.output, warnings, written);
  }
  return written;
}

std::vector<std::string> write_span_results(const Recording& recording, const ParseOptions& options,
                                            const InputWarnings& warnings) {
  OutputDirectory directory(options.output / "span_info");
  write_span_tables(recording, options.spans.value_or(std::vector<std::string>{}),
                    {.csv_directory = directory.path(), .zone = options.zone, .warn = warnings.warn});
  std::vector<std::string> written = publish(directory);
  for (std::string& name : written) name.insert(0, "span_info/");
  return written;
}

}  // namespace hccl_diag::serving
