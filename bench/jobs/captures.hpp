#pragma once

#include <filesystem>

#include "bench/jobs/simulation.hpp"

namespace hccl_diag::generator {

inline constexpr Time job_start_ns = 1'790'000'000'000'000'000;

/// What the clock of the rank's host shows at a time of the simulation, in nanoseconds since 1970.
Time host_time(const JobPlan& plan, Rank rank, Time true_time);

/// Writes what each rank's process would have recorded, with the library's own writer. Throws `Error` if it cannot.
void write_captures(const Simulation& job, const std::filesystem::path& directory);

}  // namespace hccl_diag::generator
