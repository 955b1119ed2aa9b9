// Which job and rank a process is, where its launcher's variables are missing or mislead: vLLM's workers have none,
// and those of a Slurm task or a MindCluster pod all inherit one rank. Their communicators tell instead.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/capture/cohort.hpp"

namespace hccl_diag::collectives {

/// Keyed by the process's index in the input.
using CommsByProcess = std::map<std::size_t, std::vector<CommInfo>>;

/// By the clock of a host that they share, else by an overlap that different clocks would not explain.
bool lived_together(const Cohort& a, const Cohort& b, std::span<const RecordedProcess> processes);

/// Whether two processes of one run lived at the same time, and claim one rank or belong to different Slurm steps.
bool launcher_is_in_doubt(std::span<const RecordedProcess> processes, std::vector<std::size_t> run);

/// Joins the processes that share a communicator, directly or not, and those that a launcher did number as one job.
Cohorts split_by_communicators(std::span<const RecordedProcess> processes, const std::vector<std::size_t>& run,
                               const CommsByProcess& comms);

struct Numbering {
  std::map<std::pair<std::size_t, Rank>, Rank> ranks;  ///< By process and claimed rank. Empty if the claims stand.
  std::string basis;                                   ///< Words that follow "numbered by".
};

/// If two processes claim one rank, numbers all by torch's default group, else by a communicator that is large enough
/// for all, else by host and card. Those that have not joined that communicator get its free ranks, by host and card.
Numbering number_ranks(std::span<const RecordedProcess> processes, const Cohort& job, const CommsByProcess& comms);

}  // namespace hccl_diag::collectives
