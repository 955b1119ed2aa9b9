#include "export/cluster/cluster.hpp"

#include <algorithm>
#include <memory>

#include "export/cluster/output_forms.hpp"
#include "export/cluster/overview.hpp"
#include "export/cluster/recipes.hpp"
#include "formats/ascend/files/read_profile.hpp"
#include "formats/load.hpp"
#include "io/error.hpp"
#include "io/output/output_file.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::cluster {
namespace {

namespace fs = std::filesystem;

constexpr const char* database_name = "cluster_analysis.db";

Overview write_text_form(const ProfileSource& source, Mode mode, const fs::path& folder, const WarningSink& warn) {
  Overview overview;
  CommunicationFile communication(folder);
  for_each_profile(source, warn, [&](const ascend::Profile& profile) {
    return [&, text = mode == Mode::communication_matrix ? nullptr : std::make_shared<OpTexts>(profile)] {
      overview.add(profile);
      if (text) communication.add(profile, *text);
    };
  });
  communication.write(folder / "cluster_communication.json", overview.groups);
  if (mode != Mode::communication_time) {
    write_matrix_json(folder / "cluster_communication_matrix.json", overview.matrix(Form::text, warn), overview.groups);
  }
  write_groups_json(folder / "communication_group.json", overview.groups);
  write_steps_csv(folder / "cluster_step_trace_time.csv", overview.steps(Form::text));
  return overview;
}

Overview write_database_form(const ProfileSource& source, Mode mode, const fs::path& folder, const WarningSink& warn) {
  Overview overview;
  ClusterDatabase database(folder / database_name);
  for_each_profile(source, warn, [&](const ascend::Profile& profile) {
    return [&] {
      overview.add(profile);
      if (mode != Mode::communication_matrix) database.add_ops(profile);
    };
  });
  if (mode != Mode::communication_time) database.add_matrix(overview.matrix(Form::database, warn));
  database.finish(overview);
  return overview;
}

/// Adds the recipe's tables to the database of an earlier run, if there is one.
std::string write_recipe(const ProfileSource& source, Mode mode, const fs::path& destination, const WarningSink& warn) {
  OpDurations durations;
  for_each_profile(source, warn, [&](const ascend::Profile& profile) { return [&] { durations.add(profile); }; });

  StagedFile file(destination);
  if (fs::exists(destination)) fs::copy_file(destination, file.path());
  sqlite::Database database = sqlite::Database::open_for_bulk_writing(file.path());
  const std::string findings =
      mode == Mode::slow_rank ? write_slow_ranks(durations, database) : write_slow_links(durations, database);
  database.close();
  file.commit();
  return fmt::format("{}Wrote {}\n", findings, printable(destination.string()));
}

}  // namespace

void for_each_profile(const ProfileSource& source, const WarningSink& warn,
                      const std::function<std::function<void()>(const ascend::Profile&)>& prepare) {
  Progress progress("Reading profiles", source.count);
  bool any_content = false;
  parallel_in_order(source.count, [&](std::size_t index) {
    const auto profile = std::make_shared<ascend::Profile>(source.read(index));
    return [&, profile, finish = prepare(*profile)] {
      for (const std::string& problem : profile->problems) warn(problem);
      any_content |= !profile->ops.empty() || !profile->timed_ops.empty() || !profile->links.empty() ||
                     !profile->facts.steps.rows.empty();
      finish();
      progress.advance();
    };
  });
  if (!any_content) fail("no rank has communication or step times that could be read");
}

std::string write_analysis(const ProfileSource& source, Mode mode, const fs::path& output, const WarningSink& warn) {
  const fs::path destination = output / "cluster_analysis_output";
  if (mode == Mode::slow_rank || mode == Mode::slow_link)
    return write_recipe(source, mode, destination / database_name, warn);

  OutputDirectory folder(destination);
  const Overview overview =
      (source.is_database ? write_database_form : write_text_form)(source, mode, folder.path(), warn);

  // MindStudio Insight would mix an earlier run's files with these.
  std::vector<fs::path> stale;
  std::string written;
  for (const char* name : {database_name, "cluster_communication.json", "cluster_communication_matrix.json",
                           "cluster_step_trace_time.csv", "communication_group.json"}) {
    if (fs::exists(folder / name)) {
      written += fmt::format("  {}\n", printable((destination / name).string()));
    } else {
      stale.push_back(destination / name);
    }
  }
  folder.commit();
  for (const fs::path& path : stale) fs::remove(path);
  return fmt::format("{}Wrote\n{}", overview.account(), written);
}

ProfileSource open_profiles(const std::filesystem::path& input, Mode mode, const WarningSink& warn) {
  std::vector<std::string> warnings;  // Without profiles, loading the job would repeat them.
  const std::vector<ascend::ProfileFolder> folders =
      ascend::find_profiles(input, [&](std::string_view warning) { warnings.emplace_back(warning); });
  if (folders.empty())
    return profiles_of(collectives::load_job({&input, 1}, {.depth = collectives::Depth::tasks}, warn), warn);
  for (const std::string& warning : warnings) warn(warning);

  const bool is_recipe = mode == Mode::slow_rank || mode == Mode::slow_link;
  const auto timeline = is_recipe ? ascend::Timeline::always : ascend::Timeline::where_figures_are_missing;
  return {folders.size(), [=](std::size_t index) { return ascend::read_profile(folders[index], timeline); },
          std::any_of(folders.begin(), folders.end(),
                      [](const auto& folder) { return folder.has_database() && !folder.is_exported_text(); })};
}

}  // namespace hccl_diag::cluster
