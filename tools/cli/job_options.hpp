// The options that every analysis of collectives shares.
#pragma once

#include <CLI/App.hpp>
#include <filesystem>
#include <vector>

#include "formats/load.hpp"

namespace hccl_diag::cli {

/// It must stay where it is from the declarations until the command has run.
struct JobOptions {
  std::vector<std::filesystem::path> inputs;
  collectives::Selection selection;
  bool json = false;
};

/// All of the below, for a command that analyses one job.
void declare_job_options(CLI::App& app, JobOptions& options);

void declare_inputs(CLI::App& app, JobOptions& options);
void declare_json(CLI::App& app, JobOptions& options);
void declare_attempt(CLI::App& app, collectives::Selection& selection);
void declare_ranks(CLI::App& app, collectives::Selection& selection);
void declare_moment(CLI::App& app, const std::string& name, std::optional<collectives::Moment>& moment,
                    const std::string& description);
void declare_until(CLI::App& app, collectives::Selection& selection);
/// --since, --until and --last.
void declare_window(CLI::App& app, collectives::Selection& selection);
void declare_duration(CLI::App& app, const std::string& name, std::optional<Time>& duration,
                      const std::string& description);
void declare_stall(CLI::App& app, std::optional<Time>& stall, const std::string& default_text);

/// Lists the attempts on standard error, if there are several and none was chosen.
void print_attempts(const collectives::Job& job, const JobOptions& options);

/// Loads the job at `selection.depth`. Warnings, and the list of attempts if there are several, go to standard error.
collectives::Job load_job(const JobOptions& options);
collectives::Job load_job(const collectives::JobSource& source, const JobOptions& options);

}  // namespace hccl_diag::cli
