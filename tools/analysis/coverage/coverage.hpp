// What the data covers and what it lacks, in the words that every command uses.
#pragma once

#include <string>
#include <vector>

#include "io/output/json_writer.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// "4 ranks on 2 hosts, 3.20 s from 2026-03-01 14:00:05, attempt 2 of 2".
std::string describe_job(const Job& job);

/// A sentence on what the times of calls stand for.
std::string describe_timing(Timing timing);

/// A sentence for each thing that qualifies a result: missing ranks, lost calls, damage, gaps, the reader's notes.
std::vector<std::string> caveats_of(const Job& job);

/// Lines that list the attempts and say which was taken; empty if there is only one.
std::vector<std::string> list_attempts(const Job& job);

/// Writes the members that every `--json` has: format, timing, world_size, missing_ranks, begin_ns, end_ns, attempt,
/// attempts and caveats.
void write_coverage(JsonWriter& json, const Job& job, const std::vector<std::string>& caveats);

}  // namespace hccl_diag::collectives
