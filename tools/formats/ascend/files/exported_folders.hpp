// An export is a folder for each rank, named like those of real profiles. A note in each tells ours from those.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace hccl_diag::ascend {

void write_export_note(const std::filesystem::path& folder, std::int64_t rank, std::string_view remarks = "");

/// Throws `Error` unless each rank's folder in `destination` is one of ours, and one in `staged` will replace it. Any
/// other would be destroyed, or read together with the new ones as one job.
void check_export_destination(const std::filesystem::path& staged, const std::filesystem::path& destination);

}  // namespace hccl_diag::ascend
