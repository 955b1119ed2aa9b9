#include "export/msprof/msprof.hpp"

#include <vector>

#include "export/msprof/msprof_records.hpp"
#include "formats/ascend/files/write_profile.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"
#include "io/output/output_file.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::collectives {
namespace {

/// msprof takes every op's times from its tasks. Only a device's profile has tasks that a device timed: where a
/// capture has the card's times for its ops, its tasks still have those of their launch.
ascend::TimeSource source_of_times(const Job& job, const MsprofTaskCounts& tasks) {
  if (job.timing == Timing::completion) return ascend::TimeSource::host;
  const bool measured = job.timing == Timing::device && (job.format == Format::ascend_profile || tasks.written == 0);
  return measured ? ascend::TimeSource::device : ascend::TimeSource::launch;
}

/// Says what msprof cannot show, and what the export made up for it.
std::string remarks_on(const MsprofTaskCounts& counts) {
  if (counts.written == 0) {
    return "There are no task times, so msprof shows the ops in its host lane and API statistics only.\n";
  }
  std::string remarks;
  if (counts.padded_payloads != 0) {
    remarks += fmt::format(
        "Tasks named RDMA_Padding were added behind {}, because msprof counts a payload only if a\n"
        "handshake follows it. They never ran, move no data, and lie within their payload's time.\n",
        counted(counts.padded_payloads, "RDMA payload"));
  }
  if (counts.substituted_links != 0) {
    remarks += fmt::format(
        "The link type of {} was not recorded, or is Unified Bus, which msprof cannot name. It is\n"
        "given as RDMA for UBoE and for an unknown link to another host, and otherwise as HCCS.\n",
        counted(counts.substituted_links, "transfer"));
  }
  return remarks;
}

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
  ascend::write_export_note(directory, rank.rank, source_of_times(job, plan.counts), remarks_on(plan.counts));
}

}  // namespace

std::string export_msprof(const Job& job, const std::filesystem::path& directory, const WarningSink& warn) {
  OutputDirectory staged(directory);
  std::vector<std::pair<std::size_t, MsprofTaskCounts>> counts_by_rank(job.ranks.size());
  parallel_for(job.ranks.size(), [&](std::size_t index) {
    const RankRecord& rank = job.ranks[index];
    const MsprofPlan plan = plan_for_msprof(job, rank);
    counts_by_rank[index] = {plan.ops.size(), plan.counts};
    if (plan.ops.empty()) return;
    write_rank(staged / msprof_directory_name(rank, job.period.empty() ? 0 : job.period.begin), job, rank, plan);
  });
  std::uint64_t ranks = 0;
  std::uint64_t ops = 0;
  MsprofTaskCounts tasks;
  for (const auto& [op_count, counts] : counts_by_rank) {
    ranks += op_count == 0 ? 0 : 1;
    ops += op_count;
    tasks.written += counts.written;
    tasks.left_out += counts.left_out;
    tasks.padded_payloads += counts.padded_payloads;
    tasks.substituted_links += counts.substituted_links;
  }
  if (ranks == 0) fail("no rank has an op with a time, so there is nothing to export");
  if (ranks < job.ranks.size()) warn(fmt::format("left out {} without ops", counted(job.ranks.size() - ranks, "rank")));
  if (tasks.left_out != 0) warn(fmt::format("left out {} without a time or an op", counted(tasks.left_out, "task")));
  forbid_others_to_write(staged.path());
  ascend::check_export_destination(staged.path(), directory);
  staged.commit();
  return fmt::format("Wrote {} with {} and {} to {}\n{}{}", counted(ranks, "PROF directory", "PROF directories"),
                     counted(ops, "op"), counted(tasks.written, "task"), printable(directory.string()),
                     tasks.written == 0 ? "" : ascend::describe(source_of_times(job, tasks)), remarks_on(tasks));
}

}  // namespace hccl_diag::collectives
