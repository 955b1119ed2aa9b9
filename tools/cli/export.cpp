#include <algorithm>
#include <array>
#include <memory>

#include "cli/capture_profile.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "export/cluster/cluster.hpp"
#include "export/msprof/msprof.hpp"
#include "export/tables/tables.hpp"
#include "io/output/output_file.hpp"

namespace hccl_diag::cli {
namespace {

struct ExportFormat {
  std::string_view name;
  std::string_view purpose;
  collectives::Depth depth;
  void (*write)(collectives::Job&& job, const std::filesystem::path& output);
  /// In place of `write`, for a format that needs more of the job than is selected.
  void (*load_and_write)(const JobOptions& options, const std::filesystem::path& output) = nullptr;
  bool with_compute = false;
};

void export_profile(const JobOptions& options, const std::filesystem::path& output) {
  const metrics::LineProfile profile = capture_profile(options);
  OutputFile file(output);
  metrics::write_profile(profile, file);
  file.commit();
}

void export_ascend_pt(collectives::Job&& job, const std::filesystem::path& output) {
  cluster::export_profiles(cluster::profiles_of(std::move(job), print_warning), output, print_warning);
}

void export_for_msprof(collectives::Job&& job, const std::filesystem::path& output) {
  StandardOutput().write(collectives::export_msprof(job, output, print_warning));
}

constexpr std::array export_formats{
    ExportFormat{"msprof", "a PROF_* directory per rank, for msprof", collectives::Depth::tasks, export_for_msprof},
    ExportFormat{"sqlite", "one database of ops, tasks, ranks, step times and kernels", collectives::Depth::tasks,
                 [](collectives::Job&& job, const std::filesystem::path& output) { export_sqlite(job, output); },
                 nullptr, true},
    ExportFormat{"csv", "the same tables as files in a directory", collectives::Depth::tasks,
                 [](collectives::Job&& job, const std::filesystem::path& output) { export_csv(job, output); }, nullptr,
                 true},
    ExportFormat{"ascend-pt", "a folder per rank, for msprof-analyze", collectives::Depth::tasks, export_ascend_pt},
    ExportFormat{"profile", "an HPCToolkit PROFILE of the calls by source line", collectives::Depth::calls, nullptr,
                 export_profile},
};

struct ExportOptions {
  JobOptions job;
  std::string format;
  std::filesystem::path output;
};

int run_export(ExportOptions& options) {
  const ExportFormat& format = *std::ranges::find(export_formats, options.format, &ExportFormat::name);
  options.job.selection.depth = format.depth;
  options.job.selection.with_compute = format.with_compute;
  if (format.load_and_write != nullptr) {
    format.load_and_write(options.job, options.output);
  } else {
    format.write(load_job(options.job), options.output);
  }
  return success;
}

Action declare_export_options(CLI::App& app) {
  const auto options = std::make_shared<ExportOptions>();
  std::vector<std::string> names;
  std::string description;
  for (const ExportFormat& format : export_formats) {
    names.emplace_back(format.name);
    description.append(description.empty() ? "" : "\n").append(format.name).append(": ").append(format.purpose);
  }
  declare_inputs(app, options->job);
  app.add_option("--format", options->format, description)
      ->type_name("FORMAT")
      ->required()
      ->check(CLI::IsMember(names));
  app.add_option("-o,--output", options->output, "Where to write")->type_name("OUT")->required();
  declare_attempt(app, options->job.selection);
  declare_window(app, options->job.selection);
  declare_ranks(app, options->job.selection);
  return [options] { return run_export(*options); };
}

}  // namespace

extern const Command export_command{"export", "Write a job in another tool's format",
                                    "hccl-diag export job --format ascend-pt -o profiles", declare_export_options};

}  // namespace hccl_diag::cli
