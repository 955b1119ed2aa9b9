#include "formats/ascend/files/read_profile.hpp"

#include <algorithm>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/readers.hpp"
#include "formats/source/track_builder.hpp"
#include "io/error.hpp"

namespace hccl_diag::ascend {
namespace {

/// Runs a reader if its file exists, and returns whether it succeeded.
template <class Read>
bool attempt(const std::filesystem::path& path, Profile& profile, const Read& read) {
  if (path.empty()) return false;
  try {
    read(path);
    return true;
  } catch (const std::runtime_error& error) {
    // Not every cause comes with its file, and SQLite spells the path its own way.
    std::string_view cause = error.what();
    const std::string mark = path.filename().string() + ":";
    if (const std::size_t at = cause.find(mark); at != std::string_view::npos) {
      profile.problems.push_back(fmt::format("{}:{}", path.string(), cause.substr(at + mark.size())));
    } else {
      profile.problems.push_back(fmt::format("{}: {}", path.string(), cause.substr(cause.starts_with(": ") ? 2 : 0)));
    }
    return false;
  }
}

/// Like `attempt`, for a reader of ops: half a file would read as a rank that stopped early.
void attempt_ops(const std::filesystem::path& path, Profile& profile,
                 void (*read)(const std::filesystem::path&, Profile&)) {
  if (!attempt(path, profile, [&](const auto& file) { read(file, profile); })) profile.ops.clear();
}

void read_stored_figures(const ProfileFolder& folder, Profile& profile) {
  if (!folder.is_exported_text()) attempt_ops(folder.analysis_db, profile, read_analysis_db);
  if (profile.ops.empty()) attempt_ops(folder.communication_json, profile, read_communication_json);
  if (profile.links.empty())
    attempt(folder.matrix_json, profile, [&](const auto& path) { read_matrix_json(path, profile); });
  if (profile.facts.steps.rows.empty()) {
    attempt(folder.step_csv, profile, [&](const auto& path) { read_step_csv(path, profile); });
  }
}

}  // namespace

Profile read_profile(const ProfileFolder& folder, Timeline timeline, collectives::TrackBuilder* tracks) {
  Profile profile{.facts = {folder.rank, folder.path, folder.device, folder.host, folder.host_id}, .tracks = tracks};
  profile.facts.time_source = folder.exported_times.value_or(TimeSource::device);
  attempt(folder.metadata, profile, [&](const auto& path) { read_metadata_json(path, profile.facts); });
  const bool has_profiler_db =
      attempt(folder.profiler_db, profile, [&](const auto& path) { read_profiler_db_facts(path, profile.facts); });
  read_stored_figures(folder, profile);

  bool wanted = timeline == Timeline::always || profile.facts.steps.rows.empty();
  if (!wanted && profile.ops.empty()) {
    wanted = true;
    attempt(folder.profiler_info, profile, [&](const auto&) { wanted = !is_level0(folder); });
  }
  if (!wanted) return profile;

  if (has_profiler_db)
    attempt(folder.profiler_db, profile, [&](const auto& path) { read_profiler_db_ops(path, profile); });
  if (profile.timed_ops.empty() && !folder.timeline.empty()) read_timeline(folder.timeline, profile);
  if (tracks != nullptr && !tracks->has_work()) {
    attempt(folder.kernel_csv, profile, [&](const auto& path) { read_kernel_csv(path, profile); });
  }
  if (profile.ops.empty() && !profile.tasks.empty()) derive_all_figures(profile);
  return profile;
}

}  // namespace hccl_diag::ascend
