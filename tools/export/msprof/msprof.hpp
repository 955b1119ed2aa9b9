#pragma once

#include <filesystem>
#include <string>

#include "io/console.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Writes a PROF_* directory for each rank that has an op, as msprof's collector would have. Returns, for the user,
/// what msprof will be able to show. Throws `Error` if no rank has an op.
std::string export_msprof(const Job& job, const std::filesystem::path& directory, const WarningSink& warn);

}  // namespace hccl_diag::collectives
