#include "export/msprof/msprof.hpp"

#include <atomic>

#include "export/msprof/msprof_records.hpp"
#include "formats/ascend/files/exported_folders.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"
#include "io/output/output_file.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::string_view host_lane_only =
    "There are no task times, so msprof shows the ops in its host lane and API statistics only.\n";
constexpr std::string_view derived_times =
    "The device times are derived from host times: they are when the library reported each task, and were not\n"
    "measured on a device. For tasks that were only launched, they show the launch and not the transfer.\n";

/// msprof refuses files that others may write, whatever the user's umask allows.
void forbid_others_to_write(const std::filesystem::path& directory) {
  using std::filesystem::perms;
  constexpr perms shared = perms::group_write | perms::others_write;
  permissions(directory, shared, std::filesystem::perm_options::remove);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    permissions(entry.path(), shared, std::filesystem::perm_options::remove);
  }
}

void write_rank(const std::filesystem::path& directory, const Job& job, const RankRecord& rank,
                const MsprofPlan& plan) {
  const MsprofClock clock(plan.period);
  for (const std::uint32_t device : write_msprof_records(directory, job, rank, plan, clock)) {
    write_msprof_metadata(directory / fmt::format("device_{}", device), device, rank, clock);
  }
  write_msprof_metadata(directory / "host", msprof_host, rank, clock);
  ascend::write_export_note(directory, rank.rank, plan.tasks == 0 ? host_lane_only : derived_times);
}

}  // namespace

std::string export_msprof(const Job& job, const std::filesystem::path& directory, const WarningSink& warn) {
  OutputDirectory staged(directory);
  std::atomic<std::uint64_t> ranks = 0;
  std::atomic<std::uint64_t> ops = 0;
  std::atomic<std::uint64_t> tasks = 0;
  std::atomic<std::uint64_t> tasks_left_out = 0;
  parallel_for(job.ranks.size(), [&](std::size_t index) {
    const RankRecord& rank = job.ranks[index];
    const MsprofPlan plan = plan_for_msprof(rank);
    tasks_left_out += plan.tasks_left_out;
    if (plan.ops.empty()) return;
    write_rank(staged / msprof_directory_name(rank, job.period.empty() ? 0 : job.period.begin), job, rank, plan);
    ++ranks;
    ops += plan.ops.size();
    tasks += plan.tasks;
  });
  if (ranks == 0) fail("no rank has an op with a time, so there is nothing to export");
  if (ranks < job.ranks.size()) warn(fmt::format("left out {} without ops", counted(job.ranks.size() - ranks, "rank")));
  if (tasks_left_out != 0) warn(fmt::format("left out {} without a time or an op", counted(tasks_left_out, "task")));
  forbid_others_to_write(staged.path());
  ascend::check_export_destination(staged.path(), directory);
  staged.commit();
  return fmt::format("Wrote {} with {} and {} to {}\n{}", counted(ranks, "PROF directory", "PROF directories"),
                     counted(ops, "op"), counted(tasks, "task"), printable(directory.string()),
                     tasks == 0 ? host_lane_only : derived_times);
}

}  // namespace hccl_diag::collectives
